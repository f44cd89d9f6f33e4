#include "harness/hosts/python/result_items.hpp"

#include "harness/hosts/paths/arrow/structs.hpp"
#include "harness/meters/recorder.hpp"

namespace lifetime::python {
namespace {

constexpr int most_items = 64;

/// As `PyIter_Next`, with a capsule for each batch.
Object next_batch_of(const Object& capsule) {
  auto* stream =
      static_cast<ArrowArrayStream*>(PyCapsule_GetPointer(capsule.get(), "arrow_array_stream"));
  if (!stream || !stream->release) return {};
  if (!stream->get_next || !stream->get_last_error) {
    note_broken(Clause::callback_is_null, stream->get_next ? "get_last_error" : "get_next");
    return {};
  }
  auto batch = std::make_unique<ArrowArray>();
  if (stream->get_next(stream, batch.get()) != 0) {
    const char* words = stream->get_last_error(stream);
    PyErr_SetString(PyExc_BufferError, words ? words : "the stream has failed");
    return {};
  }
  if (!batch->release) return {};
  return Object(PyCapsule_New(batch.release(), "arrow_array", [](PyObject* self) {
    const std::unique_ptr<ArrowArray> own(
        static_cast<ArrowArray*>(PyCapsule_GetPointer(self, "arrow_array")));
    own->release(own.get());
  }));
}

}  // namespace

Object first_items_of(const Object& sources) {
  Object items(Py_BuildValue("[]"));
  for (const Object& source : sources.items()) {
    const std::vector<Object> parts = source.items();
    const Object opened = parts[1]();
    if (!opened) return {};
    const bool is_stream = PyCapsule_IsValid(opened.get(), "arrow_array_stream") != 0;
    int count = 0;
    for (; count < most_items; ++count, beat()) {
      const Object item = is_stream ? next_batch_of(opened) : Object(PyIter_Next(opened.get()));
      if (!item) break;
      PyList_Append(items.get(), item.get());
    }
    if (PyErr_Occurred()) return {};
    if (count == most_items) note_unchecked(Why::items_unread, parts[0].string());
  }
  return items;
}

}  // namespace lifetime::python
