#include "harness/hosts/python/reference_watch.hpp"

namespace lifetime::python {
namespace {

Object weak_reference(void* referent) {
  Object weak(PyWeakref_NewRef(static_cast<PyObject*>(referent), nullptr));
  PyErr_Clear();
  return weak;
}

bool refers_to_something(const Object& weak) { return weak && !is_none(expect(weak())); }

class ReferenceWatch : public OwnerWatch {
 public:
  ReferenceWatch(Handle tensor, const Object& owner, Object count_references)
      : count_references_(std::move(count_references)), tensor_(tensor), first_count_(count()) {
    // A tensor that others referred to from the start, such as a cached one, may rightly live on.
    if (first_count_ > 1) return;
    weak_tensor_ = weak_reference(tensor);
    if (owner) weak_owner_ = weak_reference(owner.get());
  }

  // Without a weak reference, it is kept only while something else would keep it anyway.
  void before_drop() override {
    if (!weak_tensor_ && count() > first_count_) kept_ = Object::borrow(tensor_);
  }

  bool is_alive() override {
    if (kept_ && count() <= first_count_) kept_ = Object();
    return kept_ || refers_to_something(weak_tensor_) || refers_to_something(weak_owner_);
  }

 private:
  std::int64_t count() const { return expect(count_references_(tensor_)).integer(); }

  Object count_references_;
  Handle tensor_;
  std::int64_t first_count_;
  Object weak_tensor_;
  Object weak_owner_;
  Object kept_;
};

}  // namespace

std::unique_ptr<OwnerWatch> watch_references(Handle tensor, const Object& owner,
                                             const Object& count_references) {
  return std::make_unique<ReferenceWatch>(tensor, owner, count_references);
}

}  // namespace lifetime::python
