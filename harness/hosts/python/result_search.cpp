#include "harness/hosts/python/result_search.hpp"

#include "harness/hosts/paths/arrow/survey.hpp"
#include "harness/hosts/python/capsules.hpp"
#include "harness/hosts/python/python_paths.hpp"
#include "harness/meters/recorder.hpp"
#include "harness/meters/safe_memory.hpp"

namespace lifetime::python {
namespace {

Extents extents_in(const Object& numbers) {
  Extents extents;
  for (const Object& number : numbers.items()) extents.push_back(number.integer());
  return extents;
}

/// From the address, item size, shape and strides of an `__array_interface__`.
Layout layout_of_interface(const Object& described) {
  const std::vector<Object> parts = described.items();
  const auto size = static_cast<std::uint16_t>(std::min<std::int64_t>(parts[1].integer(), 64));
  return {static_cast<std::byte*>(PyLong_AsVoidPtr(parts[0].get())),
          {kDLOpaqueHandle, 8, size},
          true,
          extents_in(parts[2]),
          extents_in(parts[3])};
}

void visit_export(const std::string& label, const Exported& exported, const ArrayVisitor& visit) {
  if (exported.refusal) return visit({.label = label, .failure = exported.refusal->words});
  const std::optional<Layout> layout = exported.value->layout();
  if (!layout) note_unchecked(Why::layout_unreadable);
  if (layout && !layout->on_cpu) note_unchecked(Why::array_off_cpu, label);
  if (layout) visit({label, *layout});
  exported.value->release();
}

void visit_arrow(const std::string& label, const Object& capsule, const ArrayVisitor& visit) {
  const auto* array = static_cast<ArrowArray*>(PyCapsule_GetPointer(capsule.get(), "arrow_array"));
  int number = 0;
  for (const void* buffer : buffers_of_arrow(array)) {
    const Layout first_byte{static_cast<std::byte*>(const_cast<void*>(buffer)), {kDLUInt, 8}};
    visit({text("{} (buffer {})", label, ++number), first_byte, true});
  }
}

class FreedObjectSearch {
 public:
  explicit FreedObjectSearch(std::size_t header_size) : words_(header_size / sizeof(void*)) {}

  /// The way from the object to one that is freed, such as "[0]"; empty if it is that itself.
  std::optional<std::string> way_from(PyObject* object) {
    if (!object || --budget_ < 0) return std::nullopt;
    if (is_freed(object)) return "";
    const Object type(PyObject_Type(object));
    const auto is_a = [&](PyObject* base) { return PyType_IsSubtype(type.get(), base) != 0; };
    if (is_a(&PyTuple_Type)) return way_through(object, PyTuple_Size(object), PyTuple_GetItem);
    if (is_a(&PyList_Type)) return way_through(object, PyList_Size(object), PyList_GetItem);
    PyObject* key = nullptr;
    PyObject* value = nullptr;
    for (ssize_t place = 0;
         budget_ > 0 && is_a(&PyDict_Type) && PyDict_Next(object, &place, &key, &value) != 0;) {
      if (const auto way = way_from(value)) return "[...]" + *way;
    }
    return std::nullopt;
  }

 private:
  std::optional<std::string> way_through(PyObject* sequence, ssize_t size,
                                         PyObject* (*item)(PyObject*, ssize_t)) {
    for (ssize_t index = 0; index < size && budget_ > 0; ++index) {
      if (const auto way = way_from(item(sequence, index))) return text("[{}]{}", index, *way);
    }
    return std::nullopt;
  }

  bool is_freed(const PyObject* object) const {
    constexpr std::uint64_t overwritten = 0xdddddddd'dddddddd;
    const auto* header = reinterpret_cast<const std::uint64_t*>(object);
    if (peek(header + words_ - 1).value_or(overwritten) == overwritten) return true;
    // An object in a free list keeps its type. The long header has the count in two parts.
    return words_ == 2 ? peek(header) == 0
                       : peek(header + 1).value_or(0) >> 32U == 0 && peek(header + 2) < 4U;
  }

  std::size_t words_;
  /// A fault in filling a container shows in its first items.
  int budget_ = 64;
};

}  // namespace

void visit_arrays_in(const Object& calls, Handle result, const std::string& name,
                     const ArrayVisitor& visit) {
  const Object found = expect(calls.attribute("arrays_in")(result, string_of(name).get()));
  for (const Object& item : found.items()) {
    const std::vector<Object> parts = item.items();
    const std::string label = parts[0].string();
    const std::string kind = parts[1].string();
    if (kind == "buffer") {
      visit_export(label, take_buffer(parts[2]), visit);
    } else if (kind == "dlpack") {
      visit_export(label, take_capsule(parts[2], Manner::unconsumed), visit);
    } else if (kind == "arrow") {
      visit_arrow(label, parts[2], visit);
    } else if (kind == "interface") {
      visit({label, layout_of_interface(parts[2])});
    } else if (kind == "too large") {
      note_unchecked(Why::result_too_large);
    } else {
      visit({.label = label, .failure = parts[2].string()});
    }
  }
}

std::string find_freed_object(Handle result, const std::string& name, std::size_t header_size) {
  const auto way = FreedObjectSearch(header_size).way_from(static_cast<PyObject*>(result));
  return way ? name + *way : "";
}

}  // namespace lifetime::python
