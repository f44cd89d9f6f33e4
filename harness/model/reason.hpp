#pragma once

#include <cstdint>

#include "harness/model/statement.hpp"

namespace lifetime {

/// Why a step was refused, or why something was not checked. The comments name the fields.
enum class Why : std::uint8_t {
  none,
  stored,

  // Refusals. The first field is the function.
  refused,  // the target's words
  refused_silently,
  no_reimport,
  foreign_type,
  malformed_export,
  makes_no_tensors,

  // A case has no verdict.
  interrupted,
  growth_unconfirmed,
  like_a_hang,  // the function
  stopped_at_max_memory,
  killed_for_memory,
  aborts_without_memory,
  never_asked,
  unclean_shutdown,
  carrier_at_fault,  // the library, the rule
  side_at_fault,     // the target, the rule
  export_at_fault,   // the function
  like_a_late_release,
  began_to_refuse,  // the target's words
  journal_full,
  blobs_full,
  example_raised,  // the exception, its traceback
  too_slow_to_vary,
  variation_unmade,  // the exception
  test_is_skipped,
  process_ended_first,

  // A part of a case was not checked.
  reimport_abandoned,
  layout_unreadable,
  no_export_to_read,
  values_converted,
  values_not_shown,
  parts_too_many,
  stream_without_end,
  export_dies_with_host,
  export_refuses,
  legacy_struct_asked,
  adapter_raised,  // its function, its words
  watches_full,
  quarantine_full,
  refused_in_loop,
  collected_in_loop,
  loop_at_max_memory,
  loop_shortened,
  grows_when_idle,
  growth_open,
  growth_behind_blobs,
  growth_reachable,
  threads_linger,
  call_is_slow,
  callable_raised,   // the exception
  array_unreadable,  // the array, the exception
  array_off_cpu,     // the array
  items_unread,      // the object
  result_too_large,
  passed_as_it_is,  // the parameter, its type
  numpy_hides_frees,
  no_snapshot,  // the cause
  snapshot_cut_short,
  refused_in_snapshot,
  like_a_second_release,  // the rule, the function
  like_a_corruption,      // the rule, the function
  imported_in_test,
  counts_cut_short,
  scan_failed,

  // A meter is off, or blind in part.
  missed_planted_release,
  missed_planted_touch,
  missed_planted_leak,
  missed_planted_mapping,
  missed_planted_descriptor,
  grows_in_empty_loop,
  runtime_sizes_its_heap,
  tool_has_no_leak_check,
  tool_checks_leaks,  // the tool
  tool_keeps_memory,  // the tool
  tool_hides_frees,
  tool_missed_fault,  // the tool, the rule
  tool_names_no_functions,
  foreign_allocator,  // the library, the function that it calls, the library that has it
  own_allocator,      // the library
  missed_planted_fault,
  malloc_cannot_be_replaced,
  grows_by_immortals,
  unknown_python_allocator,
  calls_not_seen,  // the functions
  no_native_call,
  unknown_frames,
  extensions_not_wrapped,
  too_many_origins,
  too_short_to_watch,
  no_last_snapshot,
  still_running,
  growth_unseen,
  journal_out_of_reach,
  exchange_table_unknown,

  // The target lacks something.
  adapter_says,      // its words
  not_instrumented,  // the tool
  describes_no_tensor,
  has_no_count,
  handles_not_watched,
  free_not_watched,
  never_calls_malloc,
  has_no_numpy,

  // Lifecycles cannot run. The fields are a manner or nothing, and then the lifecycles.
  lacks_import,
  lacks_export,
  lacks_make,
  lacks_make_option,
  lacks_view,
  lacks_read,
  lacks_shutdown,
  lacks_mutation,
  lacks_operation,
  lacks_function,
  lacks_manner,
  lacks_path,
  lacks_threads_option,
  lacks_scope,
};

using Reason = Statement<Why>;

}  // namespace lifetime
