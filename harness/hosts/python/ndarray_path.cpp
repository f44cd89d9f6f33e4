// A real NumPy array over the blob, which is released when the array's base dies.

#include "harness/hosts/python/python_paths.hpp"

namespace lifetime::python {
namespace {

std::string type_for(DType dtype, Manner manner) {
  std::string type = array_type_of(dtype);
  if (manner == Manner::as_text) return text("|S{}", item_size(dtype));
  if (manner == Manner::as_dates && item_size(dtype) == 8) return "<M8[s]";
  if (manner == Manner::byte_swapped && type.front() == '<') type.front() = '>';
  return type;
}

/// So that the array has the values that were lent, and a consumer that ignores the order has not.
void swap_bytes(const Blob& blob) {
  const Tensor& tensor = blob.lender->tensor();
  const std::int64_t size = item_size(tensor.dtype) / (tensor.dtype.code == kDLComplex ? 2 : 1);
  const ByteRange range = byte_range(tensor).value_or(ByteRange{});
  std::byte* first = blob.data + tensor.byte_offset;
  for (std::int64_t offset = range.begin; offset < range.end; offset += size)
    std::reverse(first + offset, first + offset + size);
}

Object owner_of(Blob& blob) {
  return expect(Object(PyCapsule_New(&blob, nullptr, [](PyObject* self) {
    release(*static_cast<Blob*>(PyCapsule_GetPointer(self, nullptr)));
  })));
}

class NdarrayImporter : public CallingImporter {
 public:
  explicit NdarrayImporter(const Declaration& declared)
      : CallingImporter(declared, {Manner::byte_swapped, Manner::as_view, Manner::as_text,
                                   Manner::as_records, Manner::as_dates}),
        arrays_(expect(declared.bridge.attribute("Arrays")())),
        plain_(arrays_.attribute("plain")),
        highest_rank_(arrays_.attribute("highest_rank").integer()) {}

  bool carries(const Tensor& tensor) const override {
    return is_readable(tensor) && !array_type_of(tensor.dtype).empty() &&
           std::ssize(tensor.shape) <= highest_rank_ &&
           element_count(tensor.shape) <= largest_blob && !tensor.null_data &&
           !tensor.null_strides && !tensor.null_deleter;
  }

  Answer<Handle> import_blob(Lender& lender, Manner manner) override {
    Blob& blob = lender.lend({.traits = loan::held_by_object});
    const std::string type = type_for(lender.tensor().dtype, manner);
    if (type.front() == '>') swap_bytes(blob);
    const Object wrap = manner == Manner::as_view      ? arrays_.attribute("view")
                        : manner == Manner::as_records ? arrays_.attribute("records")
                                                       : plain_;
    const Object array = expect(wrap(array_interface_of(blob, type).get(), owner_of(blob).get()));
    return as_answer(hand_over(array));
  }

 private:
  Object arrays_;
  Object plain_;
  std::int64_t highest_rank_;
};

}  // namespace

void add_ndarray_path(Registry registry, const Declaration& declared) {
  add_entry<NdarrayImporter, BufferExporter>(registry, declared);
}

}  // namespace lifetime::python
