// Raw data: with a deleter, for free(), and borrowed.

#include "harness/hosts/native/native_paths.hpp"
#include "harness/hosts/paths/dlpack_structs.hpp"
#include "harness/hosts/paths/raw_blobs.hpp"
#include "harness/meters/free_diversion.hpp"

namespace lifetime {
namespace {

class RawImporter : public NativeImporter {
 public:
  using NativeImporter::NativeImporter;

  bool carries(const Tensor& tensor) const override { return raw_blob_carries(tensor); }

 protected:
  static DLTensor description_of(const Blob& blob) {
    return descriptor_of(blob.lender->tensor(), blob.data, blob.shape, blob.strides);
  }
};

class DeleterImporter : public RawImporter {
 public:
  using RawImporter::RawImporter;

  Answer<Handle> import_blob(Lender& lender, Manner) override {
    Blob& blob = lender.lend({});
    const DLTensor description = description_of(blob);
    Handle tensor = nullptr;
    const int status = call_target(
        [&] { return declared().from_blob(&description, release_by_data, &blob, &tensor); });
    if (status == 0) return tensor;
    return refusal_after(status, blob);
  }
};

class MallocImporter : public RawImporter {
 public:
  using RawImporter::RawImporter;

  /// Only what malloc could have returned. Whether NULL is freed cannot be told.
  bool carries(const Tensor& tensor) const override {
    return raw_blob_carries(tensor) && !tensor.null_data && tensor.misalignment == 0 &&
           byte_range(tensor).value_or(ByteRange{}).begin == 0;
  }

  Answer<Handle> import_blob(Lender& lender, Manner) override {
    Blob& blob = lender.lend({});
    release_on_free(blob);
    const DLTensor description = description_of(blob);
    Handle tensor = nullptr;
    const int status = call_target([&] { return declared().from_malloc(&description, &tensor); });
    if (status == 0) return tensor;
    if (status == LIFETIME_CHECK_UNSUPPORTED) stop_release_on_free(blob);
    return refusal_after(status, blob);
  }
};

class BorrowingImporter : public RawImporter {
 public:
  using RawImporter::RawImporter;

  Answer<Handle> import_blob(Lender& lender, Manner) override {
    const std::shared_ptr<Blob> blob(&lender.lend({}), [sync = adapter().sync](Blob* borrowed) {
      if (sync) sync();
      release(*borrowed, release_by::caller);
    });
    const DLTensor description = description_of(*blob);
    Answer<Handle> answer(nullptr);
    const int status =
        call_target([&] { return declared().borrow_blob(&description, &answer.value); });
    if (status != 0) return last_refusal(adapter());
    answer.borrowed = blob;
    return answer;
  }
};

}  // namespace

void add_from_blob_paths(Host& host, const LifetimeCheckAdapter& adapter,
                         const LifetimeCheckEntry& entry) {
  const auto add = [&]<class Point>(const char* path, const char* label) {
    host.importers.push_back(std::make_unique<Point>(adapter, entry, path, label));
  };
  if (entry.from_blob) add.operator()<DeleterImporter>(from_blob_path, from_blob_label);
  if (entry.from_malloc && can_divert_free()) {
    add.operator()<MallocImporter>("from-blob-malloc", "raw data for free()");
  } else if (entry.from_malloc) {
    add_once(host.abilities.lacks, Reason{Why::free_not_watched});
  }
  if (entry.borrow_blob)
    add.operator()<BorrowingImporter>("from-blob-borrowed", "borrowed raw data");
}

}  // namespace lifetime
