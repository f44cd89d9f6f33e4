// The Arrow C data interface, through an object's __arrow_c_array__ method.

#include "harness/engine/arrow_structs.hpp"
#include "harness/hosts/python/python_paths.hpp"
#include "harness/hosts/python/source_object.hpp"
#include "harness/meters/recorder.hpp"

namespace lifetime::python {
namespace {

template <class Struct>
constexpr const char* capsule_name =
    std::is_same_v<Struct, ArrowSchema> ? "arrow_schema" : "arrow_array";

template <class Struct>
Struct* struct_in(PyObject* capsule) {
  return static_cast<Struct*>(PyCapsule_GetPointer(capsule, capsule_name<Struct>));
}

template <class Struct>
Object arrow_capsule_of(const Struct& lent) {
  return expect(Object(PyCapsule_New(new Struct(lent), capsule_name<Struct>, [](PyObject* self) {
    const std::unique_ptr<Struct> owned(struct_in<Struct>(self));
    if (owned->release) owned->release(owned.get());
  })));
}

Object lend_capsules(Lender& lender, PyObject*) {
  const Object schema = arrow_capsule_of(lend_arrow_schema(lender));
  const Object array = arrow_capsule_of(lend_arrow_array(lender));
  return expect(Object(PyTuple_Pack(2, schema.get(), array.get())));
}

class ArrowImporter : public CallingImporter {
 public:
  explicit ArrowImporter(const Declaration& declared)
      : CallingImporter(declared), source_type_(declared.bridge.attribute("ArrowSource")) {}

  bool carries(const Tensor& tensor) const override { return arrow_carries(tensor); }

  Answer<Handle> import_blob(Lender& lender, Manner) override {
    const Object source = expect(source_type_(make_lend_callable(lender, lend_capsules).get()));
    return as_answer(hand_over(source));
  }

 private:
  Object source_type_;
};

/// Both structs, moved out of their capsules.
class MovedArrow : public Export {
 public:
  MovedArrow(ArrowSchema& schema, ArrowArray& array) : schema_(schema), array_(array) {
    schema.release = nullptr;
    array.release = nullptr;
  }

  std::optional<Layout> layout() const override { return layout_of_arrow(schema_, array_); }

  void release() override {
    array_.release(&array_);
    schema_.release(&schema_);
    if (array_.release || schema_.release) {
      note_broken(Clause::release_not_marked);
    }
  }

 private:
  ArrowSchema schema_;
  ArrowArray array_;
};

/// Both structs, left to the destructors of their capsules.
class UnconsumedArrow : public Export {
 public:
  UnconsumedArrow(Object capsules, const ArrowSchema& schema, const ArrowArray& array)
      : capsules_(capsules.release()), schema_(schema), array_(array) {}

  std::optional<Layout> layout() const override { return layout_of_arrow(schema_, array_); }
  void release() override { Py_DecRef(capsules_); }
  bool is_self_contained() const override { return false; }

 private:
  PyObject* capsules_;
  ArrowSchema schema_;
  ArrowArray array_;
};

template <class Struct>
Struct* live_struct_at(const Object& pair, ssize_t index) {
  const Object capsule(PySequence_GetItem(pair.get(), index));
  Struct* found = capsule ? struct_in<Struct>(capsule.get()) : nullptr;
  PyErr_Clear();
  return found && found->release ? found : nullptr;
}

class ArrowExporter : public Exporter {
 public:
  explicit ArrowExporter(const Declaration& declared)
      : Exporter(entry_for(declared, {Manner::unconsumed, Manner::with_exception})),
        call_(declared.call) {}

  Exported export_tensor(Handle tensor, const Tensor&, Manner manner) override {
    Object capsules = call_.call_target_with(tensor);
    if (!capsules) return take_exception();
    auto* schema = live_struct_at<ArrowSchema>(capsules, 0);
    auto* array = live_struct_at<ArrowArray>(capsules, 1);
    if (!schema || !array) {
      return malformed_export(Clause::not_arrow_capsules);
    }
    if (manner == Manner::unconsumed) {
      return {std::make_unique<UnconsumedArrow>(std::move(capsules), *schema, *array)};
    }
    auto moved = std::make_unique<MovedArrow>(*schema, *array);
    drop_used_capsule(std::move(capsules), manner);
    return {std::move(moved)};
  }

 private:
  Object call_;
};

}  // namespace

void add_arrow_path(Registry registry, const Declaration& declared) {
  add_entry<ArrowImporter, ArrowExporter>(registry, declared);
}

}  // namespace lifetime::python
