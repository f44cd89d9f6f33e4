#include "harness/hosts/python/reference_watch.hpp"

#include "harness/meters/free_watch.hpp"
#include "harness/meters/safe_memory.hpp"

namespace lifetime::python {
namespace {

Object weak_reference(void* referent) {
  Object weak(PyWeakref_NewRef(static_cast<PyObject*>(referent), nullptr));
  PyErr_Clear();
  return weak;
}

bool refers_to_something(const Object& weak) { return weak && !is_none(expect(weak())); }

/// Follows the reference count of an object that allows no weak reference. It reads the object's
/// header through the kernel, and finds the count there by adding a reference and taking it away.
class CountWatch {
 public:
  CountWatch(Handle object, std::size_t header_size)
      : object_(object), first_(header_size / sizeof(Word)), freed_(object, "object") {
    first_ = header();
    const Object extra = Object::borrow(object);
    place_ = std::ranges::mismatch(first_, header()).in1 - first_.begin();
    type_ = Object(PyObject_Type(extra.get())).get();
    type_place_ = header_size - sizeof(void*);
  }

  /// Whether it has gained references since. An immortal object never does.
  bool has_more_holders() const {
    return place_ < first_.size() && header().at(place_) > first_[place_];
  }

  /// Once the harness has let go: whether another has taken its place.
  bool is_still_held() const {
    const auto* type = reinterpret_cast<const PyObject* const*>(
        static_cast<const std::byte*>(object_) + type_place_);
    return !freed_.was_freed() && peek(type) == type_ && header().at(place_) >= first_[place_];
  }

 private:
  using Word = std::int32_t;

  std::vector<Word> header() const {
    std::vector<Word> words(first_.size());
    peek(object_, words.data(), words.size() * sizeof(Word));
    return words;
  }

  Handle object_;
  std::vector<Word> first_;
  FreeWatch freed_;
  std::size_t place_ = 0;
  /// The last field of every header.
  const PyObject* type_ = nullptr;
  std::size_t type_place_ = 0;
};

class ReferenceWatch : public OwnerWatch {
 public:
  ReferenceWatch(Handle tensor, const Object& owner, const Object& bridge) {
    // A tensor that others referred to from the start, such as a cached one, may rightly live on.
    if (expect(bridge.attribute("count_references")(tensor)).integer() == 1) {
      weak_tensor_ = weak_reference(tensor);
      if (owner) weak_owner_ = weak_reference(owner.get());
    }
    if (!weak_tensor_) count_.emplace(tensor, bridge.attribute("object_size").integer());
  }

  void before_drop() override {
    if (count_ && !count_->has_more_holders()) count_.reset();
  }

  bool is_alive() override {
    if (count_ && !count_->is_still_held()) count_.reset();
    return count_ || refers_to_something(weak_tensor_) || refers_to_something(weak_owner_);
  }

 private:
  Object weak_tensor_;
  Object weak_owner_;
  std::optional<CountWatch> count_;
};

}  // namespace

std::unique_ptr<OwnerWatch> watch_references(Handle tensor, const Object& owner,
                                             const Object& bridge) {
  return std::make_unique<ReferenceWatch>(tensor, owner, bridge);
}

}  // namespace lifetime::python
