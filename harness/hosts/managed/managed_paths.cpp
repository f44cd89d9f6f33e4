#include "harness/hosts/managed/managed_paths.hpp"

#include "harness/engine/raw_blobs.hpp"

namespace lifetime {
namespace {

class ManagedImporter : public Importer {
 public:
  /// The entry is named after the last part of its function's name.
  ManagedImporter(Bridge& bridge, int index, const std::string& function, const char* path,
                  const char* label)
      : Importer({path, split(function, '.').back(), function, label}),
        bridge_(bridge),
        index_(index) {}

  bool carries(const Tensor& tensor) const override {
    return tensor.shape.size() <= Message::highest_rank && tensor.byte_offset == 0;
  }

 protected:
  Bridge& bridge() const { return bridge_; }

  Message message_for(Request request, const Blob& blob) const {
    Message message{.request = request, .value = index_, .key = as_number(&blob)};
    message.set_layout(blob.lender->tensor(), blob.data);
    return message;
  }

 private:
  Bridge& bridge_;
  int index_;
};

class ArrayImporter : public ManagedImporter {
 public:
  ArrayImporter(Bridge& bridge, LentArrays& arrays, int index, const std::string& function)
      : ManagedImporter(bridge, index, function, "managed-array", "a managed array"),
        arrays_(arrays) {}

  /// Larger arrays would fill the young generation within a few exchanges.
  bool carries(const Tensor& tensor) const override {
    const Strings primitives{"bool",  "int8",  "uint8",   "int16",
                             "int32", "int64", "float32", "float64"};
    return ManagedImporter::carries(tensor) && is_makeable(tensor) &&
           contains(primitives, dtype_name(tensor.dtype)) &&
           byte_range(tensor).value_or(ByteRange{}).end <= large_blob;
  }

  Answer<Handle> import_blob(Lender& lender, Manner) override {
    // A loop reads nothing, and its blobs pile up until the next collection.
    Blob& blob = lender.lend({.traits = loan::managed_array, .with_data = lender.is_guarded()});
    Message message = message_for(Request::import_array, blob);
    const Reply reply = bridge().send(message);
    arrays_.add(blob);
    if (reply != Reply::done) return Refusal{message.words()};
    arrays_.add_import(as_handle(message.tensor), blob, message.address);
    return as_handle(message.tensor);
  }

 private:
  LentArrays& arrays_;
};

class BlobImporter : public ManagedImporter {
 public:
  BlobImporter(Bridge& bridge, int index, const std::string& function)
      : ManagedImporter(bridge, index, function, from_blob_path, from_blob_label) {}

  bool carries(const Tensor& tensor) const override {
    return ManagedImporter::carries(tensor) && raw_blob_carries(tensor);
  }

  Answer<Handle> import_blob(Lender& lender, Manner) override {
    Blob& blob = lender.lend({});
    Message message = message_for(Request::import_blob, blob);
    switch (bridge().send(message)) {
      case Reply::done: return as_handle(message.tensor);
      case Reply::failed: disown_after_failure(blob); break;
      case Reply::unsupported: release(blob, release_by::caller); break;
    }
    return Refusal{message.words()};
  }
};

}  // namespace

std::unique_ptr<Importer> make_array_importer(Bridge& bridge, LentArrays& arrays, int index,
                                              const std::string& function) {
  return std::make_unique<ArrayImporter>(bridge, arrays, index, function);
}

std::unique_ptr<Importer> make_blob_importer(Bridge& bridge, int index,
                                             const std::string& function) {
  return std::make_unique<BlobImporter>(bridge, index, function);
}

}  // namespace lifetime
