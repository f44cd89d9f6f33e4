// The buffer protocol.

#include "harness/hosts/python/buffer_source.hpp"
#include "harness/hosts/python/python_paths.hpp"

namespace lifetime::python {
namespace {

class BufferImporter : public CallingImporter {
 public:
  explicit BufferImporter(const Declaration& declared)
      : CallingImporter(declared, versatile_manners()), sources_(declared.bridge) {}

  bool carries(const Tensor& tensor) const override {
    constexpr std::size_t highest_rank = 64;
    return is_readable(tensor) && letters_for(tensor.dtype) &&
           tensor.shape.size() <= highest_rank && element_count(tensor.shape) <= largest_blob &&
           tensor.byte_offset == 0 && !tensor.null_data && !tensor.null_strides &&
           !tensor.null_deleter;
  }

  Answer<Handle> import_blob(Lender& lender, Manner manner) override {
    return as_answer(hand_over(is_versatile(manner) ? sources_.lend_versatile(lender, manner, true)
                                                    : sources_.lend(lender),
                               manner));
  }

 private:
  BufferSources sources_;
};

class BufferExport : public Export {
 public:
  std::optional<Layout> layout() const override {
    const auto shape = peek_extents(view.shape, view.ndim);
    if (!shape) return std::nullopt;
    const DType dtype = dtype_of(view);
    const auto strides = view.strides ? peek_extents(view.strides, view.ndim)
                                      : in_bytes(compact_strides(*shape), dtype);
    if (!strides) return std::nullopt;
    Layout layout{
        static_cast<std::byte*>(view.buf), dtype, true, *shape, *strides, view.readonly != 0};
    if (view.ndim > 0) layout.parts = {{view.shape, "shape"}, {view.strides, "strides"}};
    return layout;
  }

  void release() override { PyBuffer_Release(&view); }
  bool is_self_contained() const override { return false; }

  Py_buffer view{};
};

}  // namespace

Exported take_buffer(const Object& exporter) {
  auto exported = std::make_unique<BufferExport>();
  constexpr int with_strides_and_format = 0x1c;
  const auto acquire = [&] {
    return PyObject_GetBuffer(exporter.get(), &exported->view, with_strides_and_format);
  };
  if (!exporter || call_target(acquire) != 0) return take_exception();
  return {std::move(exported)};
}

void add_buffer_path(Registry registry, const Declaration& declared) {
  add_entry<BufferImporter, BufferExporter>(registry, declared);
}

}  // namespace lifetime::python
