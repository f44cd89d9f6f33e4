// DLPack through an object's __dlpack__ method, legacy and versioned.

#include "harness/hosts/paths/dlpack_structs.hpp"
#include "harness/hosts/python/buffer_source.hpp"
#include "harness/hosts/python/capsules.hpp"
#include "harness/hosts/python/python_paths.hpp"
#include "harness/hosts/python/source_object.hpp"
#include "harness/meters/recorder.hpp"

namespace lifetime::python {
namespace {

template <bool OffersVersioned>
Object lend_for_path(Lender& lender, PyObject* request, Manner manner) {
  Object capsule = lend_on_request(lender, request, manner, OffersVersioned);
  if (OffersVersioned && !is_versioned_capsule(capsule)) note_unchecked(Why::legacy_struct_asked);
  return capsule;
}

std::vector<Manner> import_manners(bool versioned) {
  using enum Manner;
  return joined(joined({copy, twice, no_copy, null_context}, versatile_manners()),
                versioned ? std::vector{marked_copy, padded} : std::vector{old_producer});
}

class ObjectImporter : public CallingImporter {
 public:
  ObjectImporter(const Declaration& declared, bool versioned)
      : CallingImporter(declared, import_manners(versioned)),
        versioned_(versioned),
        source_type_(declared.bridge.attribute("DLPackSource")),
        old_source_type_(declared.bridge.attribute("OldDLPackSource")),
        remembering_type_(declared.bridge.attribute("RememberingSource")),
        buffers_(declared.bridge) {}

  bool carries(const Tensor& tensor) const override {
    return versioned_ || legacy_struct_carries(tensor);
  }

  Answer<Handle> import_blob(Lender& lender, Manner manner) override {
    const Object source = make_source(lender, manner);
    Answer<Handle> answer = as_answer(hand_over(source, manner));
    if (!answer.refusal && lender.is_guarded() && manner == Manner::twice) {
      const Object capsule = expect(source.attribute("repeat_last")());
      if (!is_none(capsule) && note_renaming(capsule)) note_second_import(hand_over(source));
    }
    return answer;
  }

 private:
  Object make_source(Lender& lender, Manner manner) const {
    if (is_versatile(manner)) return buffers_.lend_versatile(lender, manner, versioned_);
    const Object& type = manner == Manner::old_producer ? old_source_type_
                         : manner == Manner::twice      ? remembering_type_
                                                        : source_type_;
    const Object lend =
        make_lend_callable(lender, versioned_ ? lend_for_path<true> : lend_for_path<false>, manner);
    const Object device(Py_BuildValue("(ii)", lender.tensor().device, 0));
    return expect(type(lend.get(), device.get()));
  }

  bool versioned_;
  Object source_type_;
  Object old_source_type_;
  Object remembering_type_;
  BufferSources buffers_;
};

std::vector<Manner> export_manners(bool versioned) {
  using enum Manner;
  std::vector manners{copy,           unconsumed, other_device, bad_stream,
                      with_exception, no_copy,    same_device};
  if (versioned) manners.insert(manners.end(), {old_version, future_version});
  return manners;
}

class ObjectExporter : public Exporter {
 public:
  ObjectExporter(const Declaration& declared, bool versioned)
      : Exporter(entry_for(declared, export_manners(versioned))),
        versioned_(versioned),
        call_(declared.call) {
    const Object keywords_for = declared.bridge.attribute("export_keywords");
    for (const std::string& manner : names_of(Manner{})) {
      const Object name(Py_BuildValue("s", manner.c_str()));
      keywords_.push_back(expect(keywords_for(boolean(versioned).get(), name.get())));
    }
  }

  Exported export_tensor(Handle tensor, const Tensor&, Manner manner) override {
    Object capsule = call_.call_target_with(tensor, keywords_[static_cast<std::size_t>(manner)]);
    if (is_versioned_capsule(capsule) && !versioned_) {
      note_broken(Clause::versioned_unasked);
    } else if (is_versioned_capsule(capsule) && manner == Manner::old_version) {
      note_broken(Clause::versioned_for_old_version);
    }
    return take_capsule(std::move(capsule), manner);
  }

 private:
  bool versioned_;
  Object call_;
  /// By manner.
  std::vector<Object> keywords_;
};

}  // namespace

void add_dlpack_object_path(Registry registry, const Declaration& declared) {
  const bool versioned = declared.entry.path == "dlpack-object-versioned";
  add_entry<ObjectImporter, ObjectExporter>(registry, declared, versioned);
}

}  // namespace lifetime::python
