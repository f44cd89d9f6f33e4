#include "harness/model/clause.hpp"

#include <array>

namespace lifetime {
namespace {

constexpr auto clauses = std::to_array<ClauseInfo>({
    {Clause::deleter_not_called, "deleter-not-called", Rule::missed_release},
    {Clause::argument_kept, "argument-kept", Rule::missed_release},
    {Clause::buffer_not_ended, "buffer-not-ended", Rule::missed_release},
    {Clause::array_pinned, "array-pinned", Rule::missed_release},
    {Clause::pin_not_freed, "pin-not-freed", Rule::missed_release},
    {Clause::loop_kept_blobs, "loop-kept-blobs", Rule::missed_release},
    {Clause::part_not_released, "part-not-released", Rule::missed_release},
    {Clause::deleter_called_twice, "deleter-called-twice", Rule::double_release},
    {Clause::deleter_and_capsule, "deleter-and-capsule", Rule::double_release},
    {Clause::buffer_released_twice, "buffer-released-twice", Rule::double_release},
    {Clause::handle_freed_twice, "handle-freed-twice", Rule::double_release},
    {Clause::loop_released_twice, "loop-released-twice", Rule::double_release},
    {Clause::part_released_twice, "part-released-twice", Rule::double_release},
    {Clause::moved_without_marking, "moved-without-marking", Rule::double_release},
    {Clause::buffer_never_acquired, "buffer-never-acquired", Rule::double_release},
    {Clause::released_under_tensor, "released-under-tensor", Rule::early_release},
    {Clause::array_moved, "array-moved", Rule::early_release},
    {Clause::freed_under_tensor, "freed-under-tensor", Rule::early_release},
    {Clause::argument_released, "argument-released", Rule::early_release},
    {Clause::buffer_ended_early, "buffer-ended-early", Rule::early_release, Severity::warning},
    {Clause::part_released_early, "part-released-early", Rule::early_release},
    {Clause::touched_after_release, "touched-after-release", Rule::use_after_release},
    {Clause::argument_touched, "argument-touched", Rule::use_after_release},
    {Clause::transient_touched, "transient-touched", Rule::use_after_release},
    {Clause::part_touched, "part-touched", Rule::use_after_release},
    {Clause::wrong_argument, "wrong-argument", Rule::wrong_deleter_argument},
    {Clause::released_under_export, "released-under-export", Rule::dangling_export},
    {Clause::export_part_freed, "export-part-freed", Rule::dangling_export},
    {Clause::export_unreadable, "export-unreadable", Rule::dangling_export},
    {Clause::export_shape_changed, "export-shape-changed", Rule::dangling_export},
    {Clause::export_strides_changed, "export-strides-changed", Rule::dangling_export},
    {Clause::export_struct_changed, "export-struct-changed", Rule::dangling_export},
    {Clause::export_data_changed, "export-data-changed", Rule::dangling_export},
    {Clause::export_data_unreadable, "export-data-unreadable", Rule::dangling_export},
    {Clause::export_data_reused, "export-data-reused", Rule::dangling_export},
    {Clause::export_part_changed, "export-part-changed", Rule::dangling_export},
    {Clause::export_part_unreadable, "export-part-unreadable", Rule::dangling_export},
    {Clause::result_freed_in_call, "result-freed-in-call", Rule::dangling_export},
    {Clause::result_freed_by_call, "result-freed-by-call", Rule::dangling_export},
    {Clause::result_freed, "result-freed", Rule::dangling_export},
    {Clause::result_on_stack, "result-on-stack", Rule::dangling_export},
    {Clause::result_unreadable, "result-unreadable", Rule::dangling_export},
    {Clause::result_changed, "result-changed", Rule::dangling_export},
    {Clause::result_overwritten, "result-overwritten", Rule::dangling_export, Severity::warning},
    {Clause::result_fails_later, "result-fails-later", Rule::dangling_export},
    {Clause::export_outlives_close, "export-outlives-close", Rule::dangling_export,
     Severity::warning},
    {Clause::owner_alive, "owner-alive", Rule::owner_leak},
    {Clause::source_alive, "source-alive", Rule::owner_leak},
    {Clause::argument_referenced, "argument-referenced", Rule::owner_leak},
    {Clause::object_freed, "object-freed", Rule::stolen_reference},
    {Clause::counter_piles_up, "counter-piles-up", Rule::deferred_release},
    {Clause::heap_grows, "heap-grows", Rule::heap_growth},
    {Clause::unmetered_heap_grows, "unmetered-heap-grows", Rule::heap_growth},
    {Clause::gc_handles_grow, "gc-handles-grow", Rule::heap_growth},
    {Clause::managed_heap_grows, "managed-heap-grows", Rule::heap_growth},
    {Clause::tool_found_leak, "tool-found-leak", Rule::heap_growth},
    {Clause::size_grows, "size-grows", Rule::rss_growth},
    {Clause::exception_lost, "exception-lost", Rule::exception_lost},
    {Clause::used_capsule_taken, "used-capsule-taken", Rule::protocol},
    {Clause::capsule_not_renamed, "capsule-not-renamed", Rule::protocol},
    {Clause::copied_without_renaming, "copied-without-renaming", Rule::protocol, Severity::warning},
    {Clause::major_version_accepted, "major-version-accepted", Rule::protocol},
    {Clause::import_copy_aliases, "import-copy-aliases", Rule::protocol},
    {Clause::export_copy_aliases, "export-copy-aliases", Rule::protocol},
    {Clause::read_only_ignored, "read-only-ignored", Rule::protocol, Severity::warning},
    {Clause::versioned_unasked, "versioned-unasked", Rule::protocol},
    {Clause::versioned_for_old_version, "versioned-for-old-version", Rule::protocol,
     Severity::warning},
    {Clause::not_a_dlpack_capsule, "not-a-dlpack-capsule", Rule::protocol},
    {Clause::not_arrow_capsules, "not-arrow-capsules", Rule::protocol},
    {Clause::child_released_in_place, "child-released-in-place", Rule::protocol},
    {Clause::release_not_marked, "release-not-marked", Rule::protocol},
    {Clause::failure_without_exception, "failure-without-exception", Rule::protocol},
    {Clause::not_a_stream_capsule, "not-a-stream-capsule", Rule::protocol},
    {Clause::callback_is_null, "callback-is-null", Rule::protocol},
    {Clause::part_missing, "part-missing", Rule::protocol},
    {Clause::size_negative, "size-negative", Rule::protocol},
    {Clause::children_differ, "children-differ", Rule::protocol},
    {Clause::nested_without_end, "nested-without-end", Rule::protocol},
    {Clause::import_copied_unasked, "import-copied-unasked", Rule::protocol, Severity::warning},
    {Clause::export_copied_unasked, "export-copied-unasked", Rule::protocol, Severity::warning},
    {Clause::copy_not_flagged, "copy-not-flagged", Rule::protocol, Severity::warning},
    {Clause::flagged_copy_aliases, "flagged-copy-aliases", Rule::protocol},
    {Clause::device_ignored, "device-ignored", Rule::protocol, Severity::warning},
    {Clause::strides_left_out, "strides-left-out", Rule::protocol, Severity::warning},
    {Clause::shape_differs, "shape-differs", Rule::wrong_data},
    {Clause::values_differ, "values-differ", Rule::wrong_data},
    {Clause::values_unreadable, "values-unreadable", Rule::wrong_data},
    {Clause::failures_disagree, "failures-disagree", Rule::unclear_ownership, Severity::warning},
    {Clause::died_of_signal, "died-of-signal", Rule::crash},
    {Clause::exited, "exited", Rule::crash},
    {Clause::timed_out, "timed-out", Rule::hang},
    {Clause::tool_memory_error, "tool-memory-error", Rule::memory_error},
    {Clause::tool_data_race, "tool-data-race", Rule::data_race},
    {Clause::descriptors_grow, "descriptors-grow", Rule::handle_growth},
    {Clause::threads_grow, "threads-grow", Rule::handle_growth},
    {Clause::mappings_grow, "mappings-grow", Rule::handle_growth},
    {Clause::blocks_lost, "blocks-lost", Rule::heap_growth},
    {Clause::cycle_lost, "cycle-lost", Rule::heap_growth},
    {Clause::mappings_lost, "mappings-lost", Rule::heap_growth},
    {Clause::references_surplus, "references-surplus", Rule::owner_leak},
    {Clause::references_missing, "references-missing", Rule::stolen_reference},
    {Clause::type_not_released, "type-not-released", Rule::owner_leak},
    {Clause::block_freed_twice, "block-freed-twice", Rule::double_release},
    {Clause::freed_block_written, "freed-block-written", Rule::use_after_release},
    {Clause::memory_held, "memory-held", Rule::heap_growth, Severity::warning},
    {Clause::descriptors_held, "descriptors-held", Rule::handle_growth, Severity::warning},
    {Clause::threads_held, "threads-held", Rule::handle_growth, Severity::warning},
    {Clause::killed, "killed", Rule::crash},
});

constexpr std::size_t first_clause = 2;
static_assert(is_in_order(clauses, &ClauseInfo::clause, first_clause));

}  // namespace

const ClauseInfo& info_of(Clause clause) {
  return clauses.at(static_cast<std::size_t>(clause) - first_clause);
}

const ClauseInfo* clause_of(const ViolationDetail& detail) {
  if (detail.kind > Clause::stored) return &info_of(detail.kind);
  if (detail.fields.size() < 2) return nullptr;
  const auto* found = std::ranges::find(clauses, detail.fields[1], &ClauseInfo::id);
  return found == clauses.end() ? nullptr : found;
}

}  // namespace lifetime
