#include "harness/hosts/managed/managed_paths.hpp"

#include "harness/hosts/managed/gc_handles.hpp"
#include "harness/hosts/paths/raw_blobs.hpp"

namespace lifetime {
namespace {

class ManagedImporter : public Importer {
 public:
  ManagedImporter(Bridge& bridge, int index, const std::string& function, const char* path,
                  const char* label)
      : Importer({path, entry_name(function), function, label}), bridge_(bridge), index_(index) {}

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
  ArrayImporter(Bridge& bridge, LentArrays& arrays, int index, const std::string& function,
                Shapes shapes)
      : ManagedImporter(bridge, index, function, "managed-array", "a managed array"),
        arrays_(arrays),
        shapes_(shapes) {}

  /// Larger arrays would fill the young generation within a few exchanges.
  bool carries(const Tensor& tensor) const override {
    const Strings primitives{"bool",  "int8",  "uint8",   "int16",
                             "int32", "int64", "float32", "float64"};
    return ManagedImporter::carries(tensor) && takes_shape_of(tensor) &&
           contains(primitives, dtype_name(tensor.dtype)) &&
           byte_range(tensor).value_or(ByteRange{}).end <= large_blob;
  }

  Answer<Handle> import_blob(Lender& lender, Manner) override {
    // A loop reads nothing, and its blobs pile up until the next collection.
    Blob& blob = lender.lend({.traits = loan::managed_array, .with_data = lender.is_guarded()});
    Message message = message_for(Request::import_array, blob);
    const PinWatch pins(lender);
    const Reply reply = bridge().send(message);
    arrays_.add(blob);
    if (reply != Reply::done) return Refusal{message.words()};
    arrays_.add_import(as_handle(message.tensor), blob, message.address);
    if (lender.is_guarded()) follow_pinned_copy(lender, pins, message);
    return as_handle(message.tensor);
  }

 private:
  /// The collector frees such a copy, so nothing else would tell when a holder of it dangles.
  void follow_pinned_copy(Lender& lender, const PinWatch& pins, const Message& imported) {
    const std::int64_t address = bridge().address_of(as_handle(imported.tensor));
    const std::int64_t handle = address == imported.address ? 0 : pins.handle_over(address);
    if (handle == 0) return;
    Blob& copy =
        lender.lend({.traits = loan::managed_array | loan::source_object | loan::needs_no_release});
    bridge().insist({.request = Request::follow_array, .value = handle, .key = as_number(&copy)});
    arrays_.add(copy);
    arrays_.add_import(as_handle(imported.tensor), copy, address);
  }

  bool takes_shape_of(const Tensor& tensor) const {
    constexpr std::size_t highest_array_rank = 32;
    switch (shapes_) {
      case Shapes::legal: break;
      case Shapes::negative_too:
        if (std::ranges::any_of(tensor.shape, [](std::int64_t extent) { return extent < 0; }))
          return true;
        break;
      case Shapes::of_arrays:
        if (tensor.shape.empty() || tensor.shape.size() > highest_array_rank) return false;
    }
    return is_makeable(tensor);
  }

  LentArrays& arrays_;
  Shapes shapes_;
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

std::string entry_name(const std::string& function) {
  const Strings parts = split(function, '(');
  const std::string name = split(parts.front(), '.').back();
  return parts.size() == 1 ? name : text("{}-{}", name, split(parts[1], ')').front());
}

std::unique_ptr<Importer> make_array_importer(Bridge& bridge, LentArrays& arrays, int index,
                                              const std::string& function, Shapes shapes) {
  return std::make_unique<ArrayImporter>(bridge, arrays, index, function, shapes);
}

std::unique_ptr<Importer> make_blob_importer(Bridge& bridge, int index,
                                             const std::string& function) {
  return std::make_unique<BlobImporter>(bridge, index, function);
}

}  // namespace lifetime
