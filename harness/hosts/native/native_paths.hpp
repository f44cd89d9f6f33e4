#pragma once

#include <lifetime_check/adapter.h>

#include "harness/hosts/host.hpp"

namespace lifetime {

/// The adapter's words for its last failed call.
Refusal last_refusal(const LifetimeCheckAdapter& adapter);

Entry describe_entry(const LifetimeCheckEntry& entry, const char* path, const char* label);

/// An importer that calls one entry of a native adapter.
class NativeImporter : public Importer {
 public:
  NativeImporter(const LifetimeCheckAdapter& adapter, const LifetimeCheckEntry& declared,
                 const char* path, const char* label)
      : Importer(describe_entry(declared, path, label)), adapter_(adapter), declared_(declared) {}

 protected:
  const LifetimeCheckAdapter& adapter() const { return adapter_; }
  const LifetimeCheckEntry& declared() const { return declared_; }

  /// Whether a call that failed so may leave the blob with the harness.
  bool comes_back_after(int status) const {
    return status == LIFETIME_CHECK_UNSUPPORTED ||
           (declared_.flags & LIFETIME_CHECK_RELEASES_ON_FAILURE) == 0;
  }

  /// Settles who has the blob after a failed call.
  Refusal refusal_after(int status, Blob& blob) const;

 private:
  const LifetimeCheckAdapter& adapter_;
  const LifetimeCheckEntry& declared_;
};

// Each adds the entry to the host, for those of its members that belong to the path.
void add_dlpack_struct_paths(Host& host, const LifetimeCheckAdapter& adapter,
                             const LifetimeCheckEntry& entry);
void add_from_blob_paths(Host& host, const LifetimeCheckAdapter& adapter,
                         const LifetimeCheckEntry& entry);

}  // namespace lifetime
