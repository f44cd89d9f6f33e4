#include "harness/hosts/python/source_object.hpp"

namespace lifetime::python {
namespace {

constexpr const char* source_capsule_name = "lifetime_check.source";

struct SourceLoan {
  LendFunction lend;
  Manner manner;
};

Blob& marker_in(PyObject* capsule) {
  return *static_cast<Blob*>(PyCapsule_GetPointer(capsule, source_capsule_name));
}

PyObject* call_lend(PyObject* capsule, PyObject* request) noexcept {
  const AllocationScope ours(false);
  const Blob& marker = marker_in(capsule);
  try {
    const SourceLoan& lending = *static_cast<SourceLoan*>(marker.descriptor);
    return lending.lend(*marker.lender, request, lending.manner).release();
  } catch (const std::exception& error) {
    PyErr_SetString(PyExc_BufferError, error.what());
    return nullptr;
  }
}

constexpr int takes_one_argument = 0x8;
PyMethodDef lend_method{"lend", call_lend, takes_one_argument, nullptr};

}  // namespace

Object make_lend_callable(Lender& lender, LendFunction lend, Manner manner) {
  Blob& marker = lender.lend({sizeof(SourceLoan), loan::source_object, false});
  new (marker.descriptor) SourceLoan{lend, manner};
  const Object capsule = expect(Object(PyCapsule_New(
      &marker, source_capsule_name, [](PyObject* self) { release(marker_in(self)); })));
  return expect(Object(PyCFunction_NewEx(&lend_method, capsule.get(), nullptr)));
}

}  // namespace lifetime::python
