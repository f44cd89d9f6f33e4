// DLPack as bare capsules, legacy and versioned.

#include "harness/hosts/paths/dlpack_structs.hpp"
#include "harness/hosts/python/capsules.hpp"
#include "harness/hosts/python/python_paths.hpp"

namespace lifetime::python {
namespace {

class CapsuleImporter : public CallingImporter {
 public:
  CapsuleImporter(const Declaration& declared, bool versioned)
      : CallingImporter(declared, {Manner::copy, Manner::twice, Manner::null_context}),
        versioned_(versioned) {
    if (versioned) entry.manners = joined(entry.manners, {Manner::marked_copy, Manner::padded});
  }

  bool carries(const Tensor& tensor) const override {
    return versioned_ || legacy_struct_carries(tensor);
  }

  Answer<Handle> import_blob(Lender& lender, Manner manner) override {
    const Object capsule = lend_capsule(lender, versioned_, traits_for(manner));
    Answer<Handle> answer = as_answer(hand_over(capsule, manner));
    if (!answer.refusal && lender.is_guarded() && note_renaming(capsule) &&
        manner == Manner::twice) {
      note_second_import(hand_over(capsule));
    }
    return answer;
  }

 private:
  bool versioned_;
};

class CapsuleExporter : public Exporter {
 public:
  CapsuleExporter(const Declaration& declared, bool /*versioned*/)
      : Exporter(entry_for(declared, {Manner::unconsumed, Manner::with_exception})),
        call_(declared.call) {}

  Exported export_tensor(Handle tensor, const Tensor&, Manner manner) override {
    return take_capsule(call_.call_target_with(tensor), manner);
  }

 private:
  Object call_;
};

}  // namespace

void add_capsule_path(Registry registry, const Declaration& declared) {
  const bool versioned = declared.entry.path == "dlpack-versioned";
  add_entry<CapsuleImporter, CapsuleExporter>(registry, declared, versioned);
}

}  // namespace lifetime::python
