// DLPack as bare C structs, legacy and versioned.

#include "harness/hosts/native/native_paths.hpp"
#include "harness/hosts/paths/dlpack_structs.hpp"
#include "harness/meters/guard_pages.hpp"
#include "harness/meters/recorder.hpp"

namespace lifetime {
namespace {

template <class Managed>
constexpr const char* struct_path = is_versioned<Managed> ? "dlpack-versioned" : "dlpack-legacy";
template <class Managed>
constexpr const char* struct_label =
    is_versioned<Managed> ? "DLPack versioned struct" : "DLPack legacy struct";

template <class Managed>
class StructImporter : public NativeImporter {
 public:
  using Function = int (*)(Managed*, void**);

  StructImporter(const LifetimeCheckAdapter& adapter, const LifetimeCheckEntry& declared,
                 Function function)
      : NativeImporter(adapter, declared, struct_path<Managed>, struct_label<Managed>),
        function_(function),
        is_transient_((declared.flags & LIFETIME_CHECK_TRANSIENT) != 0) {
    for (const LifetimeCheckEntry& other : std::span(adapter.entries, adapter.entry_count)) {
      if constexpr (is_versioned<Managed>) {
        if (!export_) export_ = other.export_versioned;
      } else {
        if (!export_) export_ = other.export_legacy;
      }
    }
    // Only the harness's own deleter is sure to accept a copy of its struct.
    if (export_ && !is_transient_) entry.reimporters = {entry.function};
  }

  bool carries(const Tensor& tensor) const override {
    return is_versioned<Managed> || legacy_struct_carries(tensor);
  }

  Answer<Handle> import_blob(Lender& lender, Manner) override {
    Blob& blob = lend_struct<Managed>(lender, is_transient_ ? loan::transient : 0);
    Handle tensor = nullptr;
    const int status =
        call_target([&] { return function_(static_cast<Managed*>(blob.descriptor), &tensor); });
    if (is_transient_ && lender.is_guarded()) guard_descriptor(blob);
    if (status == 0) return tensor;
    return refusal_after(status, blob);
  }

  Answer<Handle> reimport(Handle source, Lender& lender) override {
    Managed* managed = nullptr;
    if (export_(source, &managed) != 0 || !managed) return last_refusal(adapter());
    Handle tensor = nullptr;
    const int status = function_(managed, &tensor);
    if (status == 0) return tensor;
    Refusal refusal = last_refusal(adapter());
    if (status == LIFETIME_CHECK_UNSUPPORTED) {
      StructExport(managed).release();
    } else if (comes_back_after(status)) {
      note({EventKind::abandoned});
      note_unchecked(Why::reimport_abandoned);
      lender.mark_misused();
    }
    return refusal;
  }

 private:
  Function function_;
  int (*export_)(void*, Managed**) = nullptr;
  bool is_transient_;
};

template <class Managed>
class StructExporter : public Exporter {
 public:
  using Function = int (*)(void*, Managed**);

  StructExporter(const LifetimeCheckAdapter& adapter, const LifetimeCheckEntry& declared,
                 Function function)
      : Exporter(describe_entry(declared, struct_path<Managed>, struct_label<Managed>)),
        adapter_(adapter),
        function_(function) {}

  Exported export_tensor(Handle tensor, const Tensor&, Manner) override {
    Managed* managed = nullptr;
    if (call_target([&] { return function_(tensor, &managed); }) != 0 || !managed)
      return last_refusal(adapter_);
    return {std::make_unique<StructExport<Managed>>(managed)};
  }

 private:
  const LifetimeCheckAdapter& adapter_;
  Function function_;
};

}  // namespace

void add_dlpack_struct_paths(Host& host, const LifetimeCheckAdapter& adapter,
                             const LifetimeCheckEntry& entry) {
  const auto add = [&]<class Point>(auto& points, typename Point::Function function) {
    if (function) points.push_back(std::make_unique<Point>(adapter, entry, function));
  };
  using Legacy = DLManagedTensor;
  using Versioned = DLManagedTensorVersioned;
  add.operator()<StructImporter<Legacy>>(host.importers, entry.import_legacy);
  add.operator()<StructImporter<Versioned>>(host.importers, entry.import_versioned);
  add.operator()<StructExporter<Versioned>>(host.exporters, entry.export_versioned);
  add.operator()<StructExporter<Legacy>>(host.exporters, entry.export_legacy);
}

}  // namespace lifetime
