#include "harness/hosts/python/capsules.hpp"

#include "harness/hosts/paths/dlpack_structs.hpp"
#include "harness/meters/recorder.hpp"

namespace lifetime::python {
namespace {

template <class Managed>
constexpr const char* fresh_name = is_versioned<Managed> ? "dltensor_versioned" : "dltensor";
template <class Managed>
constexpr const char* used_name =
    is_versioned<Managed> ? "used_dltensor_versioned" : "used_dltensor";

template <class Managed>
bool is_fresh(PyObject* capsule) {
  return PyCapsule_IsValid(capsule, fresh_name<Managed>) != 0;
}

// The blob comes from the context: the struct is guarded if the target has released it already.
template <class Managed>
void destroy_capsule(PyObject* capsule) {
  if (!is_fresh<Managed>(capsule)) return;
  Blob* blob = blob_from_context(PyCapsule_GetContext(capsule));
  if (blob && (blob->traits & loan::needs_no_release) == 0) release(*blob, release_by::capsule);
}

template <class Managed>
Object capsule_of(Blob& blob) {
  Object capsule =
      expect(Object(PyCapsule_New(blob.descriptor, fresh_name<Managed>, destroy_capsule<Managed>)));
  PyCapsule_SetContext(capsule.get(), &blob);
  return capsule;
}

/// A capsule that is never renamed, so that its own destructor has to release the struct.
template <class Managed>
class UnconsumedCapsule : public Export {
 public:
  UnconsumedCapsule(Object capsule, Managed* managed)
      : capsule_(capsule.release()), managed_(managed) {}

  std::optional<Layout> layout() const override { return layout_of_struct(managed_); }
  void release() override { Py_DecRef(capsule_); }
  bool is_self_contained() const override { return false; }

 private:
  PyObject* capsule_;
  Managed* managed_;
};

template <class Managed>
std::unique_ptr<Export> take(Object capsule, Manner manner) {
  auto* managed = static_cast<Managed*>(PyCapsule_GetPointer(capsule.get(), fresh_name<Managed>));
  if (manner == Manner::unconsumed) {
    return std::make_unique<UnconsumedCapsule<Managed>>(std::move(capsule), managed);
  }
  PyCapsule_SetName(capsule.get(), used_name<Managed>);
  drop_used_capsule(std::move(capsule), manner);
  return std::make_unique<StructExport<Managed>>(managed);
}

}  // namespace

Object lend_capsule(Lender& lender, bool versioned, int traits) {
  using Versioned = DLManagedTensorVersioned;
  return versioned ? capsule_of<Versioned>(lend_struct<Versioned>(lender, traits))
                   : capsule_of<DLManagedTensor>(lend_struct<DLManagedTensor>(lender, traits));
}

Object lend_on_request(Lender& lender, PyObject* request, Manner manner, bool offers_versioned) {
  const std::int64_t bits = Object::borrow(request).integer();
  const bool versioned = offers_versioned && (bits & 1) != 0;
  if (!versioned && !legacy_struct_carries(lender.tensor())) {
    throw CannotCheck("this tensor needs the versioned struct, which was not asked for");
  }
  return lend_capsule(lender, versioned,
                      ((bits & 2) != 0 ? loan::requested_copy : 0) |
                          (versioned || manner == Manner::null_context ? traits_for(manner) : 0));
}

bool is_versioned_capsule(const Object& capsule) {
  return capsule && is_fresh<DLManagedTensorVersioned>(capsule.get());
}

bool note_renaming(const Object& capsule) {
  const bool renamed = !is_versioned_capsule(capsule) && !is_fresh<DLManagedTensor>(capsule.get());
  note({renamed ? EventKind::capsule_renamed : EventKind::capsule_not_renamed});
  return renamed;
}

void note_second_import(const Object& second_import) {
  if (second_import) {
    note({EventKind::capsule_taken_twice});
  } else {
    PyErr_Clear();
  }
}

Exported take_capsule(Object capsule, Manner manner) {
  if (!capsule) return take_exception();
  if (is_versioned_capsule(capsule)) {
    return take<DLManagedTensorVersioned>(std::move(capsule), manner);
  }
  if (is_fresh<DLManagedTensor>(capsule.get())) {
    return take<DLManagedTensor>(std::move(capsule), manner);
  }
  return malformed_export({Clause::not_a_dlpack_capsule});
}

}  // namespace lifetime::python
