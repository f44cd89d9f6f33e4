#include "harness/hosts/python/python_caller.hpp"

#include "harness/hosts/python/numpy_allocator.hpp"
#include "harness/hosts/python/reference_count.hpp"
#include "harness/hosts/python/result_search.hpp"
#include "harness/meters/recorder.hpp"

namespace lifetime::python {

PythonCaller::PythonCaller(Host& host, const Object& bridge)
    : host_(host),
      calls_(bridge.attribute("calls")),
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

Object PythonCaller::invoke(Handle callable, bool repeatable) {
  const auto call = [&] {
    return PyObject_CallFunctionObjArgs(static_cast<PyObject*>(callable), nullptr);
  };
  if (is_looping()) return Object(call_target(call));
  uncover_numpy();
  // One that is left from an earlier call in this step has references of its own.
  census_ = {};
  census_ = expect(calls_.attribute("take_census")(callable));
  is_repeatable_ = repeatable;
  if (const std::string shared = census_.attribute("miscounted").string(); !shared.empty())
    note_unchecked(Why::miscounted_by_owner, shared);
  Object result(call_target(call));
  set_exception_aside([&] {
    const auto address = reinterpret_cast<std::uintptr_t>(result.get());
    const Object identity(Py_BuildValue("K", static_cast<unsigned long long>(address)));
    robbed_argument_ = expect(census_.attribute("robbed_argument")(identity.get())).string();
  });
  return result;
}

bool PythonCaller::can_call(Handle holder) {
  return PyCallable_Check(static_cast<PyObject*>(holder)) != 0;
}

Answer<Handle> PythonCaller::call(Handle holder) {
  return as_answer_or_exception(invoke(holder, true));
}

Answer<Handle> PythonCaller::share(Handle result) { return as_answer(exports_of_(result)); }

std::string PythonCaller::freed_object_in(Handle result, const std::string& name) {
  return find_freed_object(result, name, header_size_);
}

void PythonCaller::visit_arrays(Handle result, const std::string& name, const ArrayVisitor& visit) {
  visit_arrays_in(calls_, result, name, visit);
}

Breach PythonCaller::count_references(Handle result, const std::string& name, Counting counting) {
  const Object census = std::exchange(census_, {});
  if (!census) return {};
  const Object given = result ? Object::borrow(result) : Object(Py_BuildValue(""));
  expect(census.attribute("add_result")(given.get(), string_of(name).get()));
  Breach breach;
  if (counting != Counting::never && is_repeatable_) {
    breach = count_by_repeating(census, host_, counting);
  }
  if (breach.kind != Clause::references_stolen && !robbed_argument_.empty())
    breach = state(Clause::references_stolen, robbed_argument_, 1, 1);
  if (breach.kind == Clause::references_stolen) expect(census.attribute("keep_spares")());
  return breach;
}

Strings PythonCaller::describe_failure(Handle exception) {
  Strings parts;
  for (const Object& part : expect(calls_.attribute("describe_failure")(exception)).items())
    parts.push_back(part.string());
  return parts;
}

}  // namespace lifetime::python
