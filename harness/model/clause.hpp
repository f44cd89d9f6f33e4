#pragma once

#include "harness/model/rule.hpp"
#include "harness/model/statement.hpp"

namespace lifetime {

/// One way to break a rule. The comments name its fields.
enum class Clause : std::uint8_t {
  none,
  stored,
  deleter_not_called,
  argument_kept,
  buffer_not_ended,
  array_pinned,
  pin_not_freed,
  loop_kept_blobs,    // how many
  part_not_released,  // the part
  deleter_called_twice,
  deleter_and_capsule,
  buffer_released_twice,
  handle_freed_twice,
  loop_released_twice,
  part_released_twice,    // the part
  moved_without_marking,  // the part
  buffer_never_acquired,
  released_under_tensor,  // the holder
  array_moved,            // the holder
  freed_under_tensor,     // the holder
  argument_released,      // the array, the parameter
  buffer_ended_early,
  part_released_early,    // the holder, the part
  touched_after_release,  // the part
  argument_touched,       // the parameter
  transient_touched,
  part_touched,  // the part
  wrong_argument,
  released_under_export,   // the holder
  export_part_freed,       // the holder, the part
  export_unreadable,       // the holder
  export_shape_changed,    // the holder, the old shape, the new one
  export_strides_changed,  // the holder
  export_struct_changed,   // the holder
  export_data_changed,     // the holder
  export_data_unreadable,  // the holder
  export_data_reused,      // the holder
  export_part_changed,     // the holder, the part
  export_part_unreadable,  // the holder, the part
  result_freed_in_call,    // the array
  result_freed_by_call,    // the array
  result_freed,            // the array
  result_on_stack,         // the array
  result_unreadable,       // the array
  result_changed,          // the array
  result_overwritten,      // the array
  result_fails_later,      // the object, the exception
  export_outlives_close,   // the holder
  owner_alive,             // the holder
  source_alive,
  argument_referenced,  // the parameter
  object_freed,         // the object
  counter_piles_up,
  heap_grows,            // the exchanges, the blocks lost
  unmetered_heap_grows,  // the exchanges, the bytes lost
  gc_handles_grow,       // the exchanges, the handles lost
  managed_heap_grows,    // the exchanges, the bytes lost
  tool_found_leak,       // the tool, the bytes lost, the blocks lost
  size_grows,            // the exchanges
  exception_lost,
  used_capsule_taken,
  capsule_not_renamed,
  copied_without_renaming,
  major_version_accepted,  // the version
  import_copy_aliases,
  export_copy_aliases,
  read_only_ignored,
  versioned_unasked,
  versioned_for_old_version,
  not_a_dlpack_capsule,
  not_arrow_capsules,
  child_released_in_place,
  release_not_marked,
  failure_without_exception,
  not_a_stream_capsule,
  callback_is_null,  // its name
  part_missing,      // the part
  size_negative,     // the part, the field
  children_differ,   // the part, its children, its schema's
  nested_without_end,
  import_copied_unasked,
  export_copied_unasked,
  copy_not_flagged,
  flagged_copy_aliases,
  device_ignored,
  strides_left_out,
  shape_differs,      // the holder, its shape, the lent one
  values_differ,      // the holder
  values_unreadable,  // the holder
  failures_disagree,
  died_of_signal,     // the signal, and what died if not a worker
  exited,             // the status, and the same
  timed_out,          // the seconds
  tool_memory_error,  // the tool's words
  tool_data_race,     // the tool's words
  // These have the exchanges, the rise, and the commonest name if it was asked for.
  descriptors_grow,
  threads_grow,
  mappings_grow,
  // A snapshot has shown these. They have how many, their bytes, and the object if there is one.
  blocks_lost,
  cycle_lost,
  mappings_lost,
  references_surplus,
  references_missing,
  type_not_released,
  block_freed_twice,
  freed_block_written,
  memory_held,
  descriptors_held,
  threads_held,
  killed,
  // A twin has shown these, with the same fields.
  freed_block_read,
  block_overrun,
  result_dangles,
  buffer_on_stack,
  exception_missing,
  exception_ignored,
  member_not_traversed,
  type_not_traversed,
  no_collector_support,
  // These have the calls, and the rise.
  memory_piles_up,
  size_piles_up,
  descriptors_pile_up,
  threads_pile_up,
  // What `watch` has seen rise: by so much, in so many milliseconds.
  holder_grows,
  open_files_rise,
  threads_rise,
  resident_size_rises,  // and what explains it
};

using ViolationDetail = Statement<Clause>;

struct ClauseInfo {
  Clause clause;
  std::string_view id;
  Rule rule;
  /// On legal input, once confirmed. It is a warning where no contract forbids it.
  Severity severity = Severity::error;
};

/// For any clause but `none` and `stored`.
const ClauseInfo& info_of(Clause clause);

/// Also of a stored sentence, whose second field has the id. Null where that is not known.
const ClauseInfo* clause_of(const ViolationDetail& detail);

}  // namespace lifetime
