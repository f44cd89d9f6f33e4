#include "harness/hosts/python/snapshot/planted_faults.hpp"

#include <dlfcn.h>
#include <sys/mman.h>

#include <cstdlib>

#include "harness/hosts/python/snapshot/border.hpp"
#include "harness/hosts/python/snapshot/cpython.hpp"
#include "harness/meters/snapshot/memory_map.hpp"

namespace lifetime::snapshot {
namespace {

/// As a library that is loaded now would find it, and so that the compiler does not know it.
template <class Function>
Function* as_others_find(Function*, const char* name) {
  return reinterpret_cast<Function*>(dlsym(RTLD_DEFAULT, name));
}

PyObject* misuse_heap(PyObject*, PyObject*) {
  auto* const allocate = as_others_find(std::malloc, "malloc");
  auto* const release = as_others_find(std::free, "free");
  allocate(24);
  as_others_find(mmap, "mmap")(nullptr, page_size, PROT_READ, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
  auto* block = static_cast<volatile char*>(allocate(24));
  release(const_cast<char*>(block));
  release(const_cast<char*>(block));
  *block = 1;
  return Py_BuildValue("");
}

PyObject* misuse_objects(PyObject*, PyObject* holder) {
  Py_BuildValue("[]");
  Py_IncRef(PyTuple_GetItem(holder, 0));
  Py_DecRef(PyTuple_GetItem(holder, 1));
  return Py_BuildValue("");
}

template <auto Function>
void call_over_border(PyObject* argument) {
  constexpr int takes_one_argument = 0x8;
  static constinit PyMethodDef definition{"plant", Function, takes_one_argument, nullptr};
  wrap(at<Address>(address_of(&definition.function)), {0b10}, PlantedFaults::function_name);
  PyObject* function = PyCFunction_NewEx(&definition, nullptr, nullptr);
  Py_DecRef(PyObject_CallFunctionObjArgs(function, argument, nullptr));
  Py_DecRef(function);
}

}  // namespace

PlantedFaults::PlantedFaults(Period period, bool in_heap, bool in_objects)
    : has_stolen_(in_objects) {
  this_thread.wants_new_slots = true;
  PyObject* robbed = Py_BuildValue("[]");
  holder_ = Py_BuildValue("([]ON)", robbed, robbed);
  current_period = period;
  if (in_heap) call_over_border<misuse_heap>(holder_);
  if (in_objects) call_over_border<misuse_objects>(holder_);
  current_period = nobodys;
  this_thread.wants_new_slots = false;
  take_called_functions();
}

PlantedFaults::~PlantedFaults() {
  if (has_stolen_) {
    Py_DecRef(PyTuple_GetItem(holder_, 0));
    Py_IncRef(PyTuple_GetItem(holder_, 1));
  }
  Py_DecRef(holder_);
}

}  // namespace lifetime::snapshot
