#pragma once

#include <utility>

#include "harness/hosts/host.hpp"
#include "harness/hosts/python/python_api.hpp"
#include "harness/model/clause.hpp"

namespace lifetime::python {

/// Owns one reference. Null stands for a failed call, whose exception is then pending.
class Object {
 public:
  Object() = default;
  /// Takes over a reference.
  explicit Object(PyObject* owned) : pointer_(owned) {}
  static Object borrow(void* borrowed) {
    Py_IncRef(static_cast<PyObject*>(borrowed));
    return Object(static_cast<PyObject*>(borrowed));
  }

  Object(const Object& other) : pointer_(other.pointer_) { Py_IncRef(pointer_); }
  Object(Object&& other) noexcept : pointer_(other.release()) {}
  Object& operator=(Object other) noexcept {
    std::swap(pointer_, other.pointer_);
    return *this;
  }
  ~Object() {
    if (pointer_) Py_DecRef(pointer_);
  }

  PyObject* get() const { return pointer_; }
  PyObject* release() { return std::exchange(pointer_, nullptr); }
  explicit operator bool() const { return pointer_ != nullptr; }

  /// The arguments are PyObject pointers or handles.
  template <class... Pointers>
  Object operator()(Pointers*... arguments) const {
    return Object(PyObject_CallFunctionObjArgs(pointer_, arguments..., nullptr));
  }

  /// An import or an export, in which an allocation may be made to fail. `keywords` is a dict, or
  /// null.
  Object call_target_with(void* argument, const Object& keywords = Object(nullptr)) const;

  // These are for the harness's own objects, and throw CannotCheck where Python raises.

  /// Null where the attribute is None.
  Object attribute(const char* name) const;
  std::vector<Object> items() const;
  std::string string() const;
  std::int64_t integer() const;
  bool is_true() const { return pointer_ && PyObject_IsTrue(pointer_) == 1; }

 private:
  PyObject* pointer_ = nullptr;
};

bool is_none(const Object& object);
inline Object string_of(const std::string& words) {
  return Object(Py_BuildValue("s", words.c_str()));
}
Object boolean(bool value);
Object tuple_of(const Extents& numbers);

/// Returns `result`, or throws CannotCheck with the pending exception if it is null.
Object expect(Object result);

/// Sets the function that turns an exception into one line.
void describe_exceptions_with(Object describe);

/// Takes the pending exception, and drops it.
Refusal take_exception();

/// A call's result as a holder, or its exception as a refusal.
Answer<Handle> as_answer(Object result);

/// The same, but a refusal holds the exception and its traceback.
Answer<Handle> as_answer_or_exception(Object result);

/// Runs `work` with an exception pending, and says whether the same one still is.
bool keeps_pending_exception(const Work& work);

/// Drops the capsule of an export that the harness has taken, in the step's manner.
void drop_used_capsule(Object capsule, Manner manner);

}  // namespace lifetime::python
