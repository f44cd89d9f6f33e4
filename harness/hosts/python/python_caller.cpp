#include "harness/hosts/python/python_caller.hpp"

#include "harness/hosts/python/numpy_allocator.hpp"
#include "harness/hosts/python/result_items.hpp"
#include "harness/hosts/python/result_search.hpp"
#include "harness/meters/recorder.hpp"

namespace lifetime::python {

PythonCaller::PythonCaller(const Object& bridge)
    : calls_(bridge.attribute("calls")),
      exports_of_(calls_.attribute("exports_of")),
      header_size_(bridge.attribute("object_size").integer()) {}

/// It is asked before each call, since a function may import NumPy only when it is called.
void PythonCaller::uncover_numpy() {
  if (is_numpy_uncovered_) return;
  const Object api = expect(calls_.attribute("numpy_api")());
  if (is_none(api)) return;
  if (PyCapsule_IsValid(api.get(), nullptr) == 0) return note_unchecked(Why::numpy_hides_frees);
  make_numpy_call_free(api);
  is_numpy_uncovered_ = true;
}

Object PythonCaller::invoke(Handle callable) {
  if (!is_looping()) uncover_numpy();
  return Object(call_target(
      [&] { return PyObject_CallFunctionObjArgs(static_cast<PyObject*>(callable), nullptr); }));
}

Object PythonCaller::sources_in(Handle holder) const {
  return expect(calls_.attribute("sources_in")(holder, boolean(!is_looping()).get()));
}

bool PythonCaller::can_call(Handle holder) {
  if (PyCallable_Check(static_cast<PyObject*>(holder)) != 0) return true;
  // The search would take longer than most turns of a loop.
  return (!is_looping() || is_in_snapshot) && sources_in(holder).is_true();
}

Answer<Handle> PythonCaller::call(Handle holder) {
  if (PyCallable_Check(static_cast<PyObject*>(holder)) != 0)
    return as_answer_or_exception(invoke(holder));
  return as_answer_or_exception(first_items_of(sources_in(holder)));
}

Answer<Handle> PythonCaller::share(Handle result) { return as_answer(exports_of_(result)); }

std::string PythonCaller::freed_object_in(Handle result, const std::string& name) {
  return find_freed_object(result, name, header_size_);
}

void PythonCaller::visit_arrays(Handle result, const std::string& name, const ArrayVisitor& visit) {
  visit_arrays_in(calls_, result, name, visit);
}

Strings PythonCaller::describe_failure(Handle exception) {
  Strings parts;
  for (const Object& part : expect(calls_.attribute("describe_failure")(exception)).items())
    parts.push_back(part.string());
  return parts;
}

}  // namespace lifetime::python
