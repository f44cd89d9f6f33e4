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

void misuse_heap() {
  auto* const allocate = as_others_find(std::malloc, "malloc");
  auto* const release = as_others_find(std::free, "free");
  allocate(24);
  as_others_find(mmap, "mmap")(nullptr, page_size, PROT_READ, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
  auto* block = static_cast<volatile char*>(allocate(24));
  release(const_cast<char*>(block));
  release(const_cast<char*>(block));
  *block = 1;
}

void misuse_objects(PyObject* holder) {
  Py_BuildValue("[]");
  Py_IncRef(PyTuple_GetItem(holder, 0));
  Py_DecRef(PyTuple_GetItem(holder, 1));
}

template <auto Function, class... Given>
void call_over_border(Given... given) {
  static constinit auto* pointer = Function;
  wrap(at<Address>(address_of(&pointer)), {sizeof...(given), false}, PlantedFaults::function_name);
  (*static_cast<volatile decltype(pointer)*>(&pointer))(given...);
}

}  // namespace

PlantedFaults::PlantedFaults(Period period, bool in_heap, bool in_objects) {
  this_thread.wants_new_slots = true;
  if (in_objects) {
    PyObject* robbed = Py_BuildValue("[]");
    holder_ = Py_BuildValue("([]ON)", robbed, robbed);
  }
  current_period = period;
  if (in_heap) call_over_border<misuse_heap>();
  if (in_objects) call_over_border<misuse_objects>(holder_);
  current_period = nobodys;
  this_thread.wants_new_slots = false;
  take_called_functions();
}

PlantedFaults::~PlantedFaults() {
  if (!holder_) return;
  Py_DecRef(PyTuple_GetItem(holder_, 0));
  Py_IncRef(PyTuple_GetItem(holder_, 1));
  Py_DecRef(holder_);
}

}  // namespace lifetime::snapshot
