#include "harness/hosts/python/snapshot/frames.hpp"

#include "harness/meters/safe_memory.hpp"

namespace lifetime::snapshot {
namespace {

FrameLayout layout_of_this_release() {
  if (cpython.minor < 11) {
    return {.innermost = 24,
            .previous = 24,
            .code = 32,
            .position = cpython.minor == 9 ? 104U : 96U,
            .variables = field_of(cpython.frame_type, TypeField::basic_size) - 8};
  }
  if (cpython.minor == 11) return {56, 8, 48, 32, 56, 72};
  if (cpython.minor == 12) return {56, 0, 8, 0, 56, 72};
  return {72, std::nullopt, 8, 0, 56, cpython.minor == 13 ? 72U : 80U};
}

/// Where the code object has that attribute, or 0.
Address offset_in_code(PyObject* code, const char* attribute) {
  PyObject* value = PyObject_GetAttrString(code, attribute);
  Address offset = field_of(cpython.code_type, TypeField::basic_size) / 8 * 8 - 8;
  while (offset > 0 && at<PyObject*>(address_of(code) + offset) != value) offset -= 8;
  Py_DecRef(value);
  return offset;
}

bool is_innermost(PyObject* frame, PyObject* code) {
  const auto word_at = [](Address place) { return peek(&at<Address>(place)).value_or(0); };
  Address found = word_at(address_of(PyThreadState_Get()) + frame_layout.innermost);
  if (frame_layout.in_record) found = word_at(found + *frame_layout.in_record);
  return (word_at(found + frame_layout.code) & ~Address{7}) == address_of(code) &&
         line_in(found) == PyFrame_GetLineNumber(frame);
}

}  // namespace

bool learn_frames() {
  PyObject* frame = PyEval_GetFrame();
  if (!frame) return false;
  PyObject* code = PyFrame_GetCode(frame);
  frame_layout = layout_of_this_release();
  frame_layout.file_name = offset_in_code(code, "co_filename");
  frame_layout.variable_names = frame_layout.file_name - (cpython.minor < 11 ? 32 : 16);
  const bool is_right = frame_layout.file_name != 0 && is_innermost(frame, code);
  Py_DecRef(code);
  if (!is_right) frame_layout = {};
  return is_right;
}

int line_in(Address frame) {
  if (cpython.minor < 11) return PyFrame_GetLineNumber(as_object(frame));
  if (cpython.minor > 11) return PyUnstable_InterpreterFrame_GetLine(&at<char>(frame));
  const Address first = code_in(frame) + field_of(cpython.code_type, TypeField::basic_size);
  return PyCode_Addr2Line(as_object(code_in(frame)), static_cast<int>(position_in(frame) - first));
}

void for_each_variable(Address frame, const std::function<void(Address, Address)>& visit) {
  auto* names = at<PyObject*>(code_in(frame) + frame_layout.variable_names);
  for (ssize_t i = 0; i < PyTuple_Size(names); ++i) {
    const Address value = at<Address>(frame + frame_layout.variables + 8 * i);
    // From 3.14 on, the lowest bits are a tag, which is 3 for a number in place of an object.
    if (value >= 8 && value % 4 != 3)
      visit(address_of(PyTuple_GetItem(names, i)), value & ~Address{7});
  }
}

}  // namespace lifetime::snapshot
