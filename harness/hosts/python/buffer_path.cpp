// The buffer protocol. The blob is released when the exporting object dies; each acquire and
// release of a Py_buffer in between is recorded too.

#include <array>

#include "harness/hosts/python/python_paths.hpp"
#include "harness/meters/safe_memory.hpp"

namespace lifetime::python {
namespace {

namespace request {
constexpr int writable = 0x1;
constexpr int format = 0x4;
constexpr int shape = 0x8;
constexpr int strides = 0x18;
constexpr int row_major = 0x38;
constexpr int column_major = 0x58;
constexpr int contiguous = 0x98;
}  // namespace request

struct Format {
  const char* letters;
  DType dtype;
};

constexpr std::array<Format, 16> formats{{
    {"?", {kDLBool, 8}},
    {"b", {kDLInt, 8}},
    {"h", {kDLInt, 16}},
    {"i", {kDLInt, 32}},
    {"q", {kDLInt, 64}},
    {"l", {kDLInt, 64}},
    {"B", {kDLUInt, 8}},
    {"H", {kDLUInt, 16}},
    {"I", {kDLUInt, 32}},
    {"Q", {kDLUInt, 64}},
    {"L", {kDLUInt, 64}},
    {"e", {kDLFloat, 16}},
    {"f", {kDLFloat, 32}},
    {"d", {kDLFloat, 64}},
    {"Zf", {kDLComplex, 64}},
    {"Zd", {kDLComplex, 128}},
}};

const char* letters_for(DType dtype) {
  const auto* found = std::ranges::find(formats, dtype, &Format::dtype);
  return found == formats.end() ? nullptr : found->letters;
}

DType dtype_of(const Py_buffer& view) {
  std::array<char, 4> copy{'B'};
  for (std::size_t i = 0; view.format && i + 1 < copy.size() && (i == 0 || copy[i - 1]); ++i) {
    copy[i] = peek(view.format + i).value_or('\0');
  }
  std::string_view letters = copy.data();
  if (!letters.empty() && contains(std::string_view("@=<"), letters[0])) letters.remove_prefix(1);
  for (const Format& format : formats) {
    if (letters == format.letters && item_size(format.dtype) == view.itemsize) return format.dtype;
  }
  return {kDLOpaqueHandle, 8, static_cast<std::uint16_t>(view.itemsize)};
}

/// What a source object keeps after the interpreter's own header.
struct SourceState {
  Blob* blob;
  std::atomic<int> open_exports;
};

/// The size of that header, as the running interpreter gives it.
std::size_t state_offset = 0;

SourceState& state_of(PyObject* source) {
  return *reinterpret_cast<SourceState*>(reinterpret_cast<std::byte*>(source) + state_offset);
}

bool can_meet(int flags, const Tensor& tensor) {
  const auto asks = [&](int wish) { return (flags & wish) == wish; };
  Tensor reversed{.shape = {tensor.shape.rbegin(), tensor.shape.rend()},
                  .strides = {tensor.strides.rbegin(), tensor.strides.rend()}};
  const bool row_major = is_contiguous(tensor);
  const bool column_major = is_contiguous(reversed);
  return !(asks(request::writable) && tensor.read_only) &&
         (row_major || (asks(request::strides) && !asks(request::row_major))) &&
         (column_major || !asks(request::column_major)) &&
         (row_major || column_major || !asks(request::contiguous));
}

int acquire_buffer(PyObject* source, Py_buffer* view, int flags) noexcept {
  Blob& blob = *state_of(source).blob;
  const Tensor& tensor = blob.lender->tensor();
  *view = {};
  if (!can_meet(flags, tensor)) {
    PyErr_SetString(PyExc_BufferError, "the buffer is not writable or not contiguous as asked");
    return -1;
  }
  const bool has_shape = (flags & request::shape) != 0;
  const bool has_axes = has_shape && !tensor.shape.empty();
  view->buf = blob.data;
  view->obj = Object::borrow(source).release();
  view->itemsize = item_size(tensor.dtype);
  view->len = element_count(tensor.shape).value_or(0) * view->itemsize;
  view->readonly = tensor.read_only ? 1 : 0;
  view->ndim = has_shape ? static_cast<int>(tensor.shape.size()) : 1;
  if ((flags & request::format) != 0) view->format = const_cast<char*>(letters_for(tensor.dtype));
  if (has_axes) view->shape = blob.shape;
  if (has_axes && (flags & request::strides) == request::strides) view->strides = blob.strides;
  ++state_of(source).open_exports;
  note(blob, EventKind::buffer_acquired);
  return 0;
}

void release_buffer(PyObject* source, Py_buffer*) noexcept {
  SourceState& state = state_of(source);
  note(*state.blob, EventKind::buffer_released);
  if (--state.open_exports >= 0) return;
  // The caller is about to drop a reference that it does not have.
  Py_IncRef(source);
  state.blob->lender->mark_misused();
}

void destroy_source(PyObject* source) noexcept {
  release(*state_of(source).blob);
  const Object type(PyObject_Type(source));
  PyObject_Free(source);
  Py_DecRef(type.get());
}

Object make_source_type(const Object& bridge) {
  constexpr int get_buffer_slot = 1;
  constexpr int release_buffer_slot = 2;
  constexpr int dealloc_slot = 52;
  constexpr int new_slot = 65;
  const auto refuse_new = +[](PyObject*, PyObject*, PyObject*) -> PyObject* {
    PyErr_SetString(PyExc_BufferError, "only the harness makes buffer sources");
    return nullptr;
  };
  std::array<PyType_Slot, 5> slots{{{get_buffer_slot, reinterpret_cast<void*>(acquire_buffer)},
                                    {release_buffer_slot, reinterpret_cast<void*>(release_buffer)},
                                    {dealloc_slot, reinterpret_cast<void*>(destroy_source)},
                                    {new_slot, reinterpret_cast<void*>(refuse_new)},
                                    {}}};
  state_offset = bridge.attribute("object_size").integer();
  PyType_Spec spec{"lifetime_check.BufferSource",
                   static_cast<int>(state_offset + sizeof(SourceState)), 0, 0, slots.data()};
  return expect(Object(PyType_FromSpec(&spec)));
}

class BufferImporter : public CallingImporter {
 public:
  explicit BufferImporter(const Declaration& declared)
      : CallingImporter(declared), source_type_(make_source_type(declared.bridge)) {}

  bool carries(const Tensor& tensor) const override {
    constexpr std::size_t highest_rank = 64;
    return is_readable(tensor) && letters_for(tensor.dtype) &&
           tensor.shape.size() <= highest_rank && element_count(tensor.shape) <= largest_blob &&
           tensor.byte_offset == 0 && !tensor.null_data && !tensor.null_strides &&
           !tensor.null_deleter;
  }

  Answer<Handle> import_blob(Lender& lender, Manner) override {
    Blob& blob = lender.lend({});
    for (std::int64_t& stride : std::span(blob.strides, lender.tensor().shape.size())) {
      stride *= item_size(lender.tensor().dtype);
    }
    const Object source = expect(Object(PyType_GenericAlloc(source_type_.get(), 0)));
    new (&state_of(source.get())) SourceState{&blob, 0};
    note(blob, EventKind::buffer_offered);
    return as_answer(hand_over(source));
  }

 private:
  Object source_type_;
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

class BufferExporter : public Exporter {
 public:
  explicit BufferExporter(const Declaration& declared)
      : Exporter(entry_for(declared)), call_(declared.call) {}

  Exported export_tensor(Handle tensor, const Tensor&, Manner) override {
    return take_buffer(call_(tensor));
  }

 private:
  Object call_;
};

}  // namespace

Exported take_buffer(const Object& exporter) {
  auto exported = std::make_unique<BufferExport>();
  const auto acquire = [&] {
    return PyObject_GetBuffer(exporter.get(), &exported->view, request::strides | request::format);
  };
  if (!exporter || call_target(acquire) != 0) return take_exception();
  return {std::move(exported)};
}

void add_buffer_path(Registry registry, const Declaration& declared) {
  add_entry<BufferImporter, BufferExporter>(registry, declared);
}

}  // namespace lifetime::python
