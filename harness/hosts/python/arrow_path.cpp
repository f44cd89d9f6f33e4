// Arrow's C data and C stream interfaces, through __arrow_c_array__ and __arrow_c_stream__.

#include "harness/hosts/paths/arrow/exports.hpp"
#include "harness/hosts/paths/arrow/lending.hpp"
#include "harness/hosts/paths/arrow/survey.hpp"
#include "harness/hosts/python/python_paths.hpp"
#include "harness/hosts/python/source_object.hpp"

namespace lifetime::python {
namespace {

template <class Struct>
constexpr const char* capsule_name = std::is_same_v<Struct, ArrowSchema>  ? "arrow_schema"
                                     : std::is_same_v<Struct, ArrowArray> ? "arrow_array"
                                                                          : "arrow_array_stream";

template <class Struct>
Struct* struct_in(PyObject* capsule) {
  return static_cast<Struct*>(PyCapsule_GetPointer(capsule, capsule_name<Struct>));
}

/// The struct lies in a blob, so that a consumer is seen to use it after the capsule has gone.
template <class Struct>
Object arrow_capsule_of(Lender& lender, const Struct& lent) {
  Blob& home = lender.lend_part(text("the struct in the capsule {}", capsule_name<Struct>),
                                {reinterpret_cast<const char*>(&lent), sizeof lent});
  Object capsule = expect(Object(PyCapsule_New(home.data, capsule_name<Struct>, [](PyObject* self) {
    Blob& blob = *static_cast<Blob*>(PyCapsule_GetContext(self));
    release_if_left(*reinterpret_cast<Struct*>(blob.data));
    release(blob);
  })));
  PyCapsule_SetContext(capsule.get(), &home);
  return capsule;
}

Object lend_array_capsules(Lender& lender, PyObject*, Manner manner) {
  const Column column = column_for(lender.tensor(), manner);
  const Object schema = arrow_capsule_of(lender, lend_arrow_schema(lender, column));
  const Object array = arrow_capsule_of(lender, lend_arrow_array(lender, column));
  return expect(Object(PyTuple_Pack(2, schema.get(), array.get())));
}

Object lend_stream_capsule(Lender& lender, PyObject*, Manner manner) {
  return arrow_capsule_of(lender, lend_arrow_stream(lender, manner));
}

class ArrowImporter : public CallingImporter {
 public:
  explicit ArrowImporter(const Declaration& declared, bool is_stream = false)
      : CallingImporter(declared,
                        is_stream ? joined(column_manners(), stream_manners()) : column_manners()),
        source_type_(declared.bridge.attribute(is_stream ? "ArrowStreamSource" : "ArrowSource")),
        lend_(is_stream ? lend_stream_capsule : lend_array_capsules) {}

  bool carries(const Tensor& tensor) const override { return arrow_carries(tensor); }

  Answer<Handle> import_blob(Lender& lender, Manner manner) override {
    const Object source = expect(source_type_(make_lend_callable(lender, lend_, manner).get()));
    return as_answer(hand_over(source));
  }

 private:
  Object source_type_;
  LendFunction lend_;
};

/// Structs that are left to the destructors of their capsules. A stream has no array.
class UnconsumedArrow : public Export {
 public:
  explicit UnconsumedArrow(Object capsules, const ArrowSchema& schema = {},
                           const ArrowArray& array = {})
      : capsules_(capsules.release()), schema_(schema), array_(array) {}

  std::optional<Layout> layout() const override {
    ArrowSurvey survey;
    if (array_.release) {
      survey.add("schema", schema_);
      survey.add(arrow_root, schema_, array_, true);
    }
    return survey.defect ? std::nullopt : std::optional(survey.layout);
  }

  void release() override { Py_DecRef(capsules_); }
  bool is_self_contained() const override { return false; }

 private:
  PyObject* capsules_;
  ArrowSchema schema_;
  ArrowArray array_;
};

template <class Struct>
Struct* live_struct_in(const Object& capsule) {
  Struct* found = capsule ? struct_in<Struct>(capsule.get()) : nullptr;
  PyErr_Clear();
  return found && found->release ? found : nullptr;
}

class ArrowExporter : public Exporter {
 public:
  explicit ArrowExporter(const Declaration& declared)
      : Exporter(entry_for(declared,
                           {Manner::unconsumed, Manner::with_exception, Manner::children_moved})),
        call_(declared.call) {}

  Exported export_tensor(Handle tensor, const Tensor&, Manner manner) override {
    Object capsules = call_.call_target_with(tensor);
    if (!capsules) return take_exception();
    auto* schema = live_struct_in<ArrowSchema>(Object(PySequence_GetItem(capsules.get(), 0)));
    auto* array = live_struct_in<ArrowArray>(Object(PySequence_GetItem(capsules.get(), 1)));
    if (!schema || !array) return malformed_export({Clause::not_arrow_capsules});
    if (manner == Manner::unconsumed) {
      return {std::make_unique<UnconsumedArrow>(std::move(capsules), *schema, *array)};
    }
    Exported taken = take_arrow_array(*schema, *array, manner);
    drop_used_capsule(std::move(capsules), manner);
    return taken;
  }

 private:
  Object call_;
};

class ArrowStreamExporter : public Exporter {
 public:
  ArrowStreamExporter(const Declaration& declared, Host& host)
      : Exporter(entry_for(declared, {Manner::unconsumed, Manner::with_exception,
                                      Manner::partly_read, Manner::unread, Manner::read_late})),
        call_(declared.call),
        host_(host) {}

  Exported export_tensor(Handle tensor, const Tensor&, Manner manner) override {
    Object capsule = call_.call_target_with(tensor);
    if (!capsule) return take_exception();
    auto* stream = live_struct_in<ArrowArrayStream>(capsule);
    if (!stream) return malformed_export({Clause::not_a_stream_capsule});
    if (manner == Manner::unconsumed)
      return {std::make_unique<UnconsumedArrow>(std::move(capsule))};
    // The capsule goes before the first call, so that a stream that needs it is seen to.
    ArrowArrayStream moved = *stream;
    stream->release = nullptr;
    drop_used_capsule(std::move(capsule), manner);
    return take_arrow_stream(moved, manner, host_);
  }

 private:
  Object call_;
  Host& host_;
};

}  // namespace

void add_arrow_path(Registry registry, const Declaration& declared) {
  add_entry<ArrowImporter, ArrowExporter>(registry, declared);
}

void add_arrow_stream_path(Registry registry, const Declaration& declared) {
  if (declared.imports) {
    registry.host.importers.push_back(std::make_unique<ArrowImporter>(declared, true));
  } else {
    registry.host.exporters.push_back(
        std::make_unique<ArrowStreamExporter>(declared, registry.host));
  }
}

}  // namespace lifetime::python
