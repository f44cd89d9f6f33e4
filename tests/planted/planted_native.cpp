// The native half of the planted Python library: the reference library behind capsules. planted.py
// loads it with ctypes, so one build serves every interpreter.

#include <string>
#include <type_traits>

#include "harness/hosts/python/python_api.hpp"
#include "scenarios/faults/library.hpp"

extern "C" {
[[gnu::weak, gnu::visibility("default")]] int Py_IsInitialized();
}

namespace {

using namespace lifetime::reference;
using Versioned = DLManagedTensorVersioned;

/// The fault or behaviour, where it belongs to Python and not to the reference library.
std::string behaviour;

template <class Managed>
constexpr const char* fresh_name =
    std::is_same_v<Managed, Versioned> ? "dltensor_versioned" : "dltensor";
template <class Managed>
constexpr const char* used_name =
    std::is_same_v<Managed, Versioned> ? "used_dltensor_versioned" : "used_dltensor";

Array& array_in(PyObject* handle) {
  return *static_cast<Array*>(PyCapsule_GetPointer(handle, "array"));
}

PyObject* handle_of(Array array) {
  return PyCapsule_New(new Array(std::move(array)), "array",
                       [](PyObject* self) { delete &array_in(self); });
}

PyObject* refuse(const char* reason) {
  PyErr_SetString(PyExc_BufferError, reason);
  return nullptr;
}

template <class Managed>
PyObject* take(PyObject* capsule, const char* name) {
  auto* managed = static_cast<Managed*>(PyCapsule_GetPointer(capsule, name));
  const char* objection = objection_to(*managed);
  const bool releases =
      behaviour == "refuses-by-releasing" || planted() == Fault::missed_release_refused;
  if ((!objection || releases) && behaviour != "protocol-not-renamed") {
    PyCapsule_SetName(capsule, used_name<Managed>);
  }
  if (!objection) return handle_of(adopt(managed));
  if (releases || behaviour == "double-release-refused") turn_down(managed);
  return refuse(objection);
}

template <class Managed>
const char* acceptable_name(PyObject* capsule) {
  if (PyCapsule_IsValid(capsule, fresh_name<Managed>)) return fresh_name<Managed>;
  const bool takes_used = behaviour == "protocol-taken-twice";
  return takes_used && PyCapsule_IsValid(capsule, used_name<Managed>) ? used_name<Managed>
                                                                      : nullptr;
}

template <class Managed>
void destroy_capsule(PyObject* capsule) {
  if (behaviour == "exception-lost") PyErr_Clear();
  if (!PyCapsule_IsValid(capsule, fresh_name<Managed>)) return;
  auto* managed = static_cast<Managed*>(PyCapsule_GetPointer(capsule, fresh_name<Managed>));
  managed->deleter(managed);
}

void let_go_of_owner(PyObject* owner, bool is_own) {
  if (!Py_IsInitialized() && behaviour != "crash-after-exit") return;
  if (behaviour == "crash-without-gil" && is_own) {
    Py_DecRef(owner);
    return;
  }
  const int state = PyGILState_Ensure();
  Py_DecRef(owner);
  PyGILState_Release(state);
}

/// An export that holds `owner`, a Python object, as NumPy's do.
template <class Managed>
PyObject* give(Array& array, PyObject* owner) {
  const std::shared_ptr<void> storage = array.storage;
  Py_IncRef(owner);
  const bool is_own = !array.is_imported;
  array.storage = std::shared_ptr<void>(
      owner, [storage, is_own](PyObject* held) { let_go_of_owner(held, is_own); });
  auto* managed = export_array<Managed>(array);
  array.storage = storage;
  if (!managed) return refuse("the legacy struct cannot say that the data is read-only");
  const bool forgets = is_own && behaviour == "owner-leak-unconsumed";
  return PyCapsule_New(managed, fresh_name<Managed>, forgets ? nullptr : destroy_capsule<Managed>);
}

PyObject* wrap_handle = nullptr;

int exchange_import(Versioned* managed, void** tensor) {
  if (const char* objection = objection_to(*managed)) {
    turn_down(managed);
    refuse(objection);
    return -1;
  }
  PyObject* handle = handle_of(adopt(managed));
  *tensor = PyObject_CallFunctionObjArgs(wrap_handle, handle, nullptr);
  Py_DecRef(handle);
  return 0;
}

int exchange_export(void* tensor, Versioned** managed) {
  PyObject* handle = PyObject_GetAttrString(static_cast<PyObject*>(tensor), "handle");
  *managed = export_array<Versioned>(array_in(handle));
  Py_DecRef(handle);
  return 0;
}

int exchange_allocate(DLTensor* prototype, Versioned** managed, void* context,
                      void (*set_error)(void*, const char*, const char*)) {
  if (const char* objection = objection_to(*prototype)) {
    set_error(context, "BufferError", objection);
    return -1;
  }
  Array array = allocate(*prototype);
  *managed = export_array<Versioned>(array);
  return 0;
}

DLPackExchangeAPI exchange_table{{{DLPACK_MAJOR_VERSION, DLPACK_MINOR_VERSION}},
                                 exchange_allocate,
                                 exchange_export,
                                 exchange_import};

}  // namespace

#pragma GCC visibility push(default)
extern "C" {

/// Returns the capsule of the exchange table, whose imports are wrapped by `wrap`.
PyObject* planted_set_up(const char* name, PyObject* wrap) {
  behaviour = name;
  if (const FaultInfo* info = find_fault(name)) plant(info->fault);
  Py_IncRef(wrap);
  wrap_handle = wrap;
  return PyCapsule_New(&exchange_table, "dlpack_exchange_api", nullptr);
}

PyObject* planted_import(PyObject* capsule) {
  if (const char* name = acceptable_name<DLManagedTensor>(capsule)) {
    return take<DLManagedTensor>(capsule, name);
  }
  const char* name = acceptable_name<Versioned>(capsule);
  if (!name || behaviour == "refuses-versioned")
    return refuse("it is not a capsule that can be taken");
  return take<Versioned>(capsule, name);
}

PyObject* planted_export(PyObject* handle, PyObject* owner, int versioned) {
  return versioned ? give<Versioned>(array_in(handle), owner)
                   : give<DLManagedTensor>(array_in(handle), owner);
}

PyObject* planted_make(std::int64_t count) {
  return handle_of(allocate({.ndim = 1, .dtype = {kDLFloat, 32, 1}, .shape = &count}));
}

PyObject* planted_view(PyObject* handle) { return handle_of(view_of(array_in(handle))); }
PyObject* planted_copy(PyObject* handle) { return handle_of(copy_of(array_in(handle))); }
void planted_unsqueeze(PyObject* handle) { unsqueeze(array_in(handle)); }
void planted_make_writable(PyObject* handle) { array_in(handle).read_only = false; }
void* planted_address(PyObject* handle) { return array_in(handle).first_element; }

}  // extern "C"
#pragma GCC visibility pop
