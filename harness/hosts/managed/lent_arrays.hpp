#pragma once

#include <map>
#include <mutex>

#include "harness/hosts/managed/bridge.hpp"

namespace lifetime {

/// Ties managed arrays to their entries in the ledger. An array's blob is released when the array
/// is dead, or has moved away from a holder; a holder that points into an array is reported as
/// pointing into its blob. So the ownership model needs to know nothing of collectors.
class LentArrays {
 public:
  explicit LentArrays(Bridge& bridge) : bridge_(bridge) {}

  /// The runtime knows the array by the blob's address.
  void add(Blob& blob);

  /// Each notes whether the new holder shares the array; only guarded arrays are followed so.
  void add_import(Handle tensor, Blob& blob, std::int64_t array_address);
  /// For a view or an export.
  void add_view(Handle view, Handle tensor);
  void remove_holder(Handle tensor);

  /// Where in its blob the holder points; null if it shares no array.
  const void* address_in_blob(Handle tensor);

  /// Call it after a collection.
  void release_the_gone();

 private:
  struct Alias {
    Blob* blob;
    std::int64_t offset;
    /// Where the holder last pointed.
    std::int64_t address;
  };

  void add_if_inside(Handle tensor, Blob& blob, std::int64_t array_address);
  bool is_gone(Blob& blob);

  Bridge& bridge_;
  std::mutex mutex_;
  std::vector<Blob*> out_;
  std::map<Handle, Alias> aliases_;
};

}  // namespace lifetime
