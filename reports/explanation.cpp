#include "reports/explanation.hpp"

#include <array>

#include "harness/model/abilities.hpp"
#include "reports/phrases.hpp"

namespace lifetime {
namespace {

/// docs/reference.md#contracts has these clauses in full.
struct Protocol {
  /// How the ids of its paths begin.
  std::string_view path;
  std::string_view name;
  std::string_view release;
  std::string_view validity;
  std::string_view layout;
};

constexpr auto protocols = std::to_array<Protocol>({
    {"dlpack", "DLPack", "the consumer calls the deleter once, with the struct that it was given",
     "data, shape and strides stay valid until the deleter is called, and no longer",
     "the elements begin at byte_offset, and lie as the strides say"},
    {"buffer", "the buffer protocol", "each buffer that was acquired is released, once",
     "memory, shape and strides stay valid until the buffer is released, and no longer",
     "the elements lie as format, shape and strides say"},
    {"arrow", "Arrow", "each schema, array and stream is released, once",
     "all that a struct points to stays valid until its release, and no longer",
     "the elements begin at the array's offset"},
    {"ndarray", "NumPy", "whoever takes a reference to an array gives it back, once",
     "an array's memory is valid while the array is held, and no longer",
     "the elements lie as dtype, byte order and strides say"},
    {"call", "Python", "a function gives back the references that it takes, and no others",
     "an array keeps alive the memory that it points into", "an array keeps its values"},
    {"", "shared memory", "the last holder releases it, once",
     "it is valid while a holder points into it, and no longer",
     "the elements lie as shape and strides say"},
});

const Protocol& protocol_for(const Finding& finding) {
  const Strings parts = split(finding.example, '/');
  const std::string path = parts.size() == 4 && is_of_cases(finding.key) ? parts[1] : "";
  return *std::ranges::find_if(protocols, [&](auto& row) { return path.starts_with(row.path); });
}

std::string contract_of(Rule rule, const Protocol& terms) {
  const auto says = [&](std::string_view clause) { return text("{}: {}", terms.name, clause); };
  switch (rule) {
    using enum Rule;
    case missed_release:
    case double_release:
    case wrong_deleter_argument:
    case owner_leak: return says(terms.release);
    case early_release:
    case use_after_release:
    case dangling_export: return says(terms.validity);
    case wrong_data: return says(terms.layout);
    case protocol: return says("structs and capsules are as its specification describes them");
    case stolen_reference: return "Python: a function drops only the references that it owns";
    case exception_lost: return "Python: a deallocator leaves a pending exception alone";
    case unclear_ownership: return "none says who releases after a failed import";
    case crash:
    case hang:
      return says(
          "legal input is taken or refused, and a release may come from any thread at any time");
    case deferred_release:
    case heap_growth:
    case rss_growth:
    case handle_growth: return "";
    case uncollectable_cycle: return "Python: a container shows the collector what it holds";
    case memory_error:
    case data_race: return "C and C++: this is undefined behaviour";
  }
  return "";
}

/// For the clauses of which their rule says too little. What is empty is the rule's.
struct ClauseWords {
  Clause clause;
  std::string_view deed;
  std::string_view contract;
  std::string_view mend;
};

constexpr std::string_view frees_export = "frees the memory of a live export";
constexpr std::string_view reshapes_export = "changes the shape or strides of a live export";
constexpr std::string_view give_back =
    "Give back the reference on every path, also when the call raises.";
constexpr std::string_view own_shape = "Give the export its own copy of shape and strides.";
constexpr std::string_view keeps_name = "takes a capsule without renaming it";
constexpr std::string_view renaming =
    "DLPack: the consumer renames the capsule that it takes, so that it is taken once";
constexpr std::string_view rename_it =
    "Check the capsule's name, and rename it to used_dltensor or used_dltensor_versioned as you "
    "take it.";
constexpr std::string_view copy_true = "the array API: with copy=True, no memory is shared";
constexpr std::string_view copy_or_raise = "Copy when copy=True, or raise BufferError.";
constexpr std::string_view copy_false =
    "the array API: with copy=False, memory is shared or the call raises";
constexpr std::string_view never_copy = "Raise BufferError where only a copy would do.";
constexpr std::string_view is_copied =
    "DLPack: the flag IS_COPIED is set on a copy, and only on a copy";
constexpr std::string_view flag_copies =
    "Set DLPACK_FLAG_BITMASK_IS_COPIED just when the export is a copy.";
constexpr std::string_view max_version = "DLPack: the struct is no newer than max_version allows";
constexpr std::string_view export_legacy =
    "Export the legacy struct unless max_version is 1.0 or more.";
constexpr std::string_view unless_meant =
    "It may be a cache, or what the tests keep. To know whether it ever stops, repeat the call in "
    "a check.";

constexpr std::string_view own_it =
    "Take a reference to an object before you call anything that can run Python code, and look at "
    "a container anew afterwards. Set a member to its new value before you drop the old one.";
constexpr std::string_view bound_it =
    "Free what each call adds, or bound the container or the pool that keeps it.";
constexpr std::string_view checks_results =
    "Python: a call either returns a result or sets an exception";

constexpr auto clause_words = std::to_array<ClauseWords>({
    {Clause::argument_kept, "never lets go of an argument", "", give_back},
    {Clause::source_alive, "never lets go of the object that it imported from"},
    {Clause::buffer_not_ended, "never releases a buffer that it acquires"},
    {Clause::part_not_released, "never releases a part of what it imports"},
    {Clause::deleter_and_capsule, "calls the deleter, and leaves the capsule to call it again"},
    {Clause::buffer_never_acquired, "releases a buffer that it has not acquired"},
    {Clause::moved_without_marking, "moves a struct without marking it released", "",
     "After moving a struct, set the release member of the source to NULL."},
    {Clause::buffer_ended_early, "ends the buffer export and keeps the pointer", "",
     "Hold the Py_buffer, or a memoryview, for as long as the tensor lives."},
    {Clause::released_under_export, frees_export},
    {Clause::export_part_freed, frees_export},
    {Clause::export_unreadable, frees_export},
    {Clause::export_data_unreadable, frees_export},
    {Clause::export_data_reused, frees_export},
    {Clause::export_part_unreadable, frees_export},
    {Clause::export_shape_changed, reshapes_export, "", own_shape},
    {Clause::export_strides_changed, reshapes_export, "", own_shape},
    {Clause::result_overwritten, "returns an array that a later call overwrites",
     "none: a documented scratch buffer may do this",
     "Return a copy, or document how long the array is valid."},
    {Clause::result_fails_later, "returns an object that fails once the arguments are gone",
     "Python: an object keeps alive what it needs",
     "Let the result hold a reference to the argument, and not a weak one or a bare pointer."},
    {Clause::used_capsule_taken, "takes a capsule that is already used", renaming, rename_it},
    {Clause::capsule_not_renamed, keeps_name, renaming, rename_it},
    {Clause::copied_without_renaming, keeps_name, renaming, rename_it},
    {Clause::major_version_accepted, "accepts a major version of DLPack that it cannot know",
     "DLPack: with another major version, the consumer only calls the deleter",
     "Compare version.major before you read any other field."},
    {Clause::import_copy_aliases, "shares memory although copy=True", copy_true, copy_or_raise},
    {Clause::export_copy_aliases, "shares memory although copy=True", copy_true, copy_or_raise},
    {Clause::import_copied_unasked, "copies although copy=False", copy_false, never_copy},
    {Clause::export_copied_unasked, "copies although copy=False", copy_false, never_copy},
    {Clause::read_only_ignored, "makes read-only memory writable",
     "the producer's read-only flag: the consumer does not write",
     "Keep the flag with the tensor and pass it on, or copy, or refuse."},
    {Clause::versioned_unasked, "exports the versioned struct unasked", max_version, export_legacy},
    {Clause::versioned_for_old_version, "exports the versioned struct unasked", max_version,
     export_legacy},
    {Clause::copy_not_flagged, "does not flag its copy as IS_COPIED", is_copied, flag_copies},
    {Clause::flagged_copy_aliases, "flags shared memory as IS_COPIED", is_copied, flag_copies},
    {Clause::device_ignored, "ignores dl_device", "the array API: dl_device is met or refused",
     "Raise BufferError for a device that you cannot export to."},
    {Clause::strides_left_out, "exports NULL strides", "DLPack: from 1.2 on, strides are not NULL",
     "Fill in the strides of a contiguous tensor too."},
    {Clause::child_released_in_place, "releases a child that is its parent's to release",
     "Arrow: a consumer releases only the struct that it holds",
     "Release the parent, or move the child out first."},
    {Clause::release_not_marked, "does not mark a struct that it releases",
     "Arrow: the release callback sets `release` to NULL",
     "Set the release member to NULL at the end of the callback."},
    {Clause::failure_without_exception, "fails without setting an exception",
     "DLPack: a failed call of the exchange table sets an exception",
     "Set an exception on every path that returns -1."},
    {Clause::blocks_lost, "allocates memory that is never freed", "",
     "Free the block on every path: also when the call fails, and in the deallocator of whatever "
     "it is stored in."},
    {Clause::mappings_lost, "loses a mapping", "",
     "Call munmap on every path, also when the call raises."},
    {Clause::references_surplus, "does not give back a reference", "",
     "Match each Py_INCREF, and each call that gives a new reference, with a Py_DECREF: also when "
     "the call raises, and in the deallocator of whatever it is stored in."},
    {Clause::references_missing, "drops a reference that it does not own", "",
     "Call Py_INCREF before you return a borrowed object, or pass it to a function that steals, "
     "such as PyTuple_SetItem. Do not call Py_DECREF on one."},
    {Clause::type_not_released, "keeps the type of each instance that it frees", "",
     "An instance of a heap type owns a reference to its type. Call Py_DECREF on the type after "
     "tp_free."},
    {Clause::block_freed_twice, "frees a block twice", "",
     "Give the block one owner, and clear the pointer when you free it."},
    {Clause::freed_block_written, "frees memory that is written to later", "",
     "Free it after its last use. Whoever keeps a pointer to an object must own a reference to "
     "it."},
    {Clause::memory_held, "keeps adding memory through many tests", "", unless_meant},
    {Clause::descriptors_held, "keeps opening files through many tests", "", unless_meant},
    {Clause::threads_held, "keeps starting threads through many tests", "", unless_meant},
    {Clause::freed_block_read, "reads memory after it is freed", "", own_it},
    {Clause::block_overrun, "writes past the end of a block", "",
     "Allocate for the size of the input, or refuse what does not fit."},
    {Clause::result_dangles, "leaves an object that points into freed memory", "",
     "Let the object hold a reference to the owner of its memory, or copy. pybind11 and nanobind "
     "call that keep_alive."},
    {Clause::buffer_on_stack, "returns a view of its own stack", "",
     "Copy the data, or allocate it and give the view an owner."},
    {Clause::exception_missing, "fails without setting an exception", checks_results,
     "Set an exception on every path that returns NULL or -1. After malloc, that is "
     "PyErr_NoMemory."},
    {Clause::exception_ignored, "goes on after a call has failed", checks_results,
     "Check the result of each call that can fail, and return NULL or -1 if it has."},
    {Clause::member_not_traversed,
     "hides a member from the collector, so a cycle through it is never freed", "",
     "Visit the member in tp_traverse, and clear it in tp_clear."},
    {Clause::type_not_traversed, "hides its type from the collector", "",
     "An instance of a heap type owns a reference to its type. Call Py_VISIT(Py_TYPE(self)) in "
     "tp_traverse."},
    {Clause::no_collector_support,
     "has no support for the collector, so a cycle through it is never freed"},
    {Clause::memory_piles_up, "keeps more memory with each call", "", bound_it},
    {Clause::size_piles_up, "keeps more memory with each call", "", bound_it},
    {Clause::descriptors_pile_up, "leaves a file descriptor open with each call"},
    {Clause::threads_pile_up, "leaves a thread running with each call"},
    {Clause::holder_grows, "keeps growing", "",
     "Unless it is meant to grow, empty it, give it a limit, or keep less of each item."},
    {Clause::open_files_rise, "keeps opening files", "",
     "Close each file or socket when you are done with it, also after an error."},
    {Clause::threads_rise, "keeps starting threads", "",
     "Let each thread end, or use a pool of a fixed size."},
    {Clause::resident_size_rises, "grows outside what is lost or held", "",
     "Unmap what you are done with, or have the library's pool give memory back. Against "
     "fragmentation, do not keep a few of many small objects for long."},
});

/// For an ordinary function, which has no deleter and exports nothing.
constexpr auto mends_of_calls = std::to_array<std::pair<Rule, std::string_view>>({
    {Rule::missed_release, give_back},
    {Rule::owner_leak, give_back},
    {Rule::double_release, "Release it in one place, and clear the pointer there."},
    {Rule::early_release,
     "Make the argument the base or the owner of the view that you return, or copy."},
    {Rule::use_after_release,
     "Keep a reference to the argument for as long as you keep a pointer into it."},
    {Rule::dangling_export,
     "Give the array that you return a base that owns its memory, and do not free that yourself; "
     "or copy."},
    {Rule::hang,
     "Look for a lock that an error path does not release, or a loop that such input never ends. "
     "If the call is only slow, raise --timeout."},
});

std::string_view deed_of(const RuleInfo& rule, const Finding& finding) {
  if (is_in_a_check(finding) && !rule.headline_of_a_check.empty()) return rule.headline_of_a_check;
  return rule.headline;
}

}  // namespace

bool is_in_a_check(const Finding& finding) { return protocol_for(finding).path == call_path; }

std::string_view protocol_of(const Finding& finding) { return protocol_for(finding).name; }

Explanation explanation_of(const Finding& finding) {
  const RuleInfo& rule = info_of(finding.key.rule);
  Explanation explanation{deed_of(rule, finding), contract_of(rule.rule, protocol_for(finding)),
                          rule.mend};
  if (finding.confirmation == Confirmation::bounded) {
    return {"keeps a few objects that it is done with", "",
            "If nothing is meant to keep them, look for a cache or a stored exception."};
  }
  if (finding.trigger == export_trigger) {
    explanation.deed = "returns an object whose export loses memory";
    return explanation;
  }
  if ((finding.is_deep || is_in_a_check(finding)) && rule.rule == Rule::crash) {
    return {
        "crashes", "Python: a call returns or raises, whatever it is given",
        "Check each argument and each result before you use it, and raise an exception instead."};
  }
  if (is_of_tests(finding) && rule.rule == Rule::crash) {
    return {"ends the process", "",
            "Mend the other findings of the run first: a crash often follows from one of them."};
  }
  if (!is_of_cases(finding.key) || is_in_a_check(finding)) {
    const auto* own =
        std::ranges::find(mends_of_calls, rule.rule, &std::pair<Rule, std::string_view>::first);
    if (own != mends_of_calls.end()) explanation.mend = own->second;
  }
  const ClauseInfo* clause = clause_of(finding.detail);
  const auto* words =
      std::ranges::find(clause_words, clause ? clause->clause : Clause::none, &ClauseWords::clause);
  if (words == clause_words.end()) return explanation;
  explanation.deed = words->deed;
  if (!words->contract.empty()) explanation.contract = words->contract;
  if (!words->mend.empty()) explanation.mend = words->mend;
  if (words->clause == Clause::blocks_lost && names_a_lost_object(finding.detail)) {
    explanation.mend =
        "Call Py_DECREF on the object on every path: also when the call raises, and in the "
        "deallocator of whatever it is stored in. If this call does, look for a later one that "
        "takes a reference too many.";
  }
  return explanation;
}

}  // namespace lifetime
