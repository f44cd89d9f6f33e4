#include "harness/hosts/python/buffer_source.hpp"

#include <array>

#include "harness/hosts/python/capsules.hpp"
#include "harness/hosts/python/source_object.hpp"
#include "harness/meters/recorder.hpp"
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

/// What a source object keeps after the interpreter's own header.
struct SourceState {
  Blob* blob;
  std::atomic<int> open_exports;
  bool refuses;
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
  if (state_of(source).refuses) {
    PyErr_SetString(PyExc_BufferError, "this source refuses a buffer");
    return -1;
  }
  if (!can_meet(flags, tensor)) {
    PyErr_SetString(PyExc_BufferError, "the buffer is not writable or not contiguous as asked");
    return -1;
  }
  const bool has_shape = (flags & request::shape) != 0;
  const bool has_axes = has_shape && !tensor.shape.empty();
  view->buf = blob.data + tensor.byte_offset;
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
  // The caller may be about to drop a reference that it does not have.
  Py_IncRef(source);
  note(*state.blob, EventKind::abandoned);
  state.blob->lender->mark_misused();
}

void destroy_source(PyObject* source) noexcept {
  release(*state_of(source).blob);
  const Object type(PyObject_Type(source));
  constexpr int free_slot = 74;
  reinterpret_cast<void (*)(void*)>(PyType_GetSlot(type.get(), free_slot))(source);
  Py_DecRef(type.get());
}

Object make_source_type(const Object& bridge) {
  constexpr int get_buffer_slot = 1;
  constexpr int release_buffer_slot = 2;
  constexpr int dealloc_slot = 52;
  constexpr int new_slot = 65;
  constexpr unsigned allows_subclasses = 1U << 10U;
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
                   static_cast<int>(state_offset + sizeof(SourceState)), 0, allows_subclasses,
                   slots.data()};
  return expect(Object(PyType_FromSpec(&spec)));
}

Object new_source(const Object& type, Blob& blob, bool refuses) {
  const Tensor& tensor = blob.lender->tensor();
  for (std::int64_t& stride : std::span(blob.strides, tensor.shape.size()))
    stride *= item_size(tensor.dtype);
  Object source = expect(Object(PyType_GenericAlloc(type.get(), 0)));
  new (&state_of(source.get())) SourceState{&blob, 0, refuses};
  note(blob, EventKind::buffer_offered);
  return source;
}

template <bool OffersVersioned>
Object lend_beside_buffer(Lender& lender, PyObject* request, Manner manner) {
  constexpr std::int64_t for_interface = 4;
  if (Object::borrow(request).integer() == for_interface) {
    note({EventKind::interface_read});
    return boolean(true);
  }
  if (manner == Manner::dlpack_refuses) throw CannotCheck("this source refuses DLPack");
  return lend_on_request(lender, request, manner, OffersVersioned);
}

}  // namespace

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

std::string array_type_of(DType dtype) {
  const std::string size = std::to_string(item_size(dtype));
  if (dtype.code == kDLOpaqueHandle && is_addressable(dtype)) return "|V" + size;
  if (dtype == DType{kDLFloat, 128}) return "<f16";
  if (!letters_for(dtype)) return "";
  constexpr std::string_view kinds = "iuf..cb";
  return std::string{'<', kinds.at(dtype.code)} + size;
}

Object array_interface_of(const Blob& blob, const std::string& type) {
  const Tensor& tensor = blob.lender->tensor();
  const auto address = reinterpret_cast<std::uintptr_t>(blob.data) + tensor.byte_offset;
  return expect(Object(Py_BuildValue("{si ss sO sO s(kO)}", "version", 3, "typestr", type.c_str(),
                                     "shape", tuple_of(tensor.shape).get(), "strides",
                                     tuple_of(in_bytes(tensor.strides, tensor.dtype)).get(), "data",
                                     address, boolean(tensor.read_only).get())));
}

std::vector<Manner> versatile_manners() {
  using enum Manner;
  return {all_protocols, dlpack_refuses, buffer_refuses, interface_refuses};
}

bool is_versatile(Manner manner) {
  static const std::vector<Manner> manners = versatile_manners();
  return contains(manners, manner);
}

BufferSources::BufferSources(const Object& bridge)
    : type_(make_source_type(bridge)),
      versatile_type_(expect(bridge.attribute("versatile_type")(type_.get()))) {}

Object BufferSources::lend(Lender& lender) const {
  return new_source(type_, lender.lend({}), false);
}

Object BufferSources::lend_versatile(Lender& lender, Manner manner, bool offers_versioned) const {
  const Tensor& tensor = lender.tensor();
  const bool is_describable = is_readable(tensor) && !tensor.null_data;
  Blob& blob = lender.lend({.traits = loan::held_by_object});
  Object source =
      new_source(versatile_type_, blob,
                 manner == Manner::buffer_refuses || !is_describable || !letters_for(tensor.dtype));
  const Object lend = make_lend_callable(
      lender, offers_versioned ? lend_beside_buffer<true> : lend_beside_buffer<false>, manner);
  const std::string type = array_type_of(tensor.dtype);
  const bool has_interface = manner != Manner::interface_refuses && is_describable && !type.empty();
  const Object interface =
      has_interface ? array_interface_of(blob, type) : Object(Py_BuildValue(""));
  const Object device(Py_BuildValue("(ii)", tensor.device, 0));
  expect(source.attribute("_offer")(lend.get(), device.get(), interface.get()));
  return source;
}

}  // namespace lifetime::python
