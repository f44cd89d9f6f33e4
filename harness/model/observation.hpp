#pragma once

#include <cstdint>
#include <string>
#include <vector>

#include "harness/model/clause.hpp"
#include "harness/model/lifecycle.hpp"
#include "harness/model/reason.hpp"
#include "harness/model/sighting.hpp"

namespace lifetime {

/// Facts that the engine records. None is a verdict: the judge decides what they mean.
enum class EventKind : std::uint8_t {
  case_begun,
  step_begun,
  /// The step's function returned an error. It carries a Reason, less the function.
  step_refused,
  /// The step was not run, because its holder was never made.
  step_skipped,
  /// `value` holds `loan` flags. `text` names a check's parameter, or an Arrow part.
  lent,
  /// `value` holds `release_by` flags.
  released,
  /// A released blob was touched; `text` names the part.
  touched,
  /// A failed C call came back; `value` is 1 if it had released the blob. No release is owed.
  returned_to_caller,
  /// The blob belongs to an object with the buffer protocol, and is released when that dies.
  buffer_offered,
  buffer_acquired,
  buffer_released,
  /// The target has read `__array_interface__`, which needs no buffer export.
  interface_read,
  capsule_renamed,
  capsule_not_renamed,
  capsule_taken_twice,
  /// It carries a ViolationDetail.
  clause_broken,
  /// The data of holder `value` lies in `blob`, or in memory of the target's own for no_blob.
  located,
  /// A read went through exporter `value`, whose function `text` names.
  looked,
  /// An export of holder `value` declares its data writable.
  seen_writable,
  values_matched,
  /// The harness will never drop a holder that dangles, nor an export that a failed C call may
  /// have taken. So all that it holds stays out, and no release is owed.
  abandoned,
  allocation_failed,

  /// Holder `value` is still referenced after the host has settled.
  owner_alive,
  /// It carries the Reason why a part of the case was not checked; outside a case, of every case.
  unchecked,
  /// It carries the Reason why the case has no verdict.
  given_up,
  /// `value` is a LoopLength.
  loop_begun,
  /// `text` holds the bytes of a Sample.
  sampled,
  /// It was ended by a blob's misuse, or by refusals, so its samples show no exchange.
  loop_upset,
  /// The user or a tool has set its length, so it was not shortened for slow calls.
  loop_length_given,
  /// `value` is the number of iterations, warm-up included.
  loop_ended,
  /// `value` blobs of the case's loops are still out after the host has settled.
  loop_blobs_kept,
  released_again_in_loop,
  /// A timed loop took `value` nanoseconds.
  timed,
  /// The target's imports and exports allocated `value` times in `counted_turns` turns.
  allocations_counted,
  /// `stack` allocated the most memory that the loop left behind.
  leak_site,
  /// `text` says what holds the objects that the loop left behind.
  holder_found,
  /// `text` names the commonest of the handles that the loop left behind.
  handles_named,
  /// Signal `value` arrived at `stack`.
  signalled,
  /// It carries the ViolationDetail that a sanitizer or Valgrind saw; `stack` may hold several
  /// stacks.
  tool_report,
  /// The tool has looked for the blocks that the loop lost.
  leaks_checked,
  /// `text` is an encoded Sighting.
  sighted,
  /// `text` is an encoded SuiteEntry, with the tally of some twins.
  twins_counted,
  /// It carries the Reason why Meter `value` is off.
  meter_off,
  /// The harness, or a verb of the adapter that may not fail, failed; `text` has the error.
  worker_failed,
  /// The blobs only came back after waiting, or after a thorough collection.
  settled_late,
  /// Nothing more is awaited for the case.
  case_settled,
};

namespace loan {
/// The tensor has a NULL deleter.
inline constexpr int needs_no_release = 1;
inline constexpr int requested_copy = 2;
inline constexpr int read_only = 4;
/// No memory: the object through which the target asks for blobs.
inline constexpr int source_object = 8;
/// The struct is gone when the import returns.
inline constexpr int transient = 16;
/// A managed array, which counts as released when the collector frees or moves it.
inline constexpr int managed_array = 32;
/// With `source_object`: a GCHandle by which the target pins a lent array, or its copy of one.
inline constexpr int pin = 64;
/// An Arrow struct or one of its parts. The event that lends it has its name.
inline constexpr int named = 128;
/// With `named`: a buffer or a string, which goes when its struct is released.
inline constexpr int part = 256;
/// It lives as long as an object does: a NumPy array, or a source with several protocols.
inline constexpr int held_by_object = 512;
inline constexpr int padded = 1024;
inline constexpr int null_context = 2048;
}  // namespace loan

namespace release_by {
inline constexpr int target = 0;
/// The destructor of a capsule that nobody took.
inline constexpr int capsule = 1;
/// The harness, taking back a blob that was borrowed, or that the adapter did not pass on.
inline constexpr int caller = 2;
inline constexpr int wrong_argument = 4;
}  // namespace release_by

inline constexpr int no_blob = -1;
inline constexpr int no_step = -1;
/// For a tool's report: any step of a loop.
inline constexpr int in_loop_step = -2;

/// In an event's stack, these begin a line that is a title, or a frame that has its name already.
inline constexpr char stack_title_mark = '#';
inline constexpr char named_frame_mark = '=';

struct Event {
  EventKind kind = EventKind::case_begun;
  /// The step that was running, or no_step if another case's was.
  int step = no_step;
  /// Blobs are numbered within their case.
  int blob = no_blob;
  std::int64_t value = 0;
  bool on_other_thread = false;
  std::string text;
  /// One "module+offset" per line, innermost first; recorded in confirming runs only.
  std::string stack;
  /// The kind of the statement that it carries, whose fields are in `text`.
  std::uint8_t code = 0;

  template <class Kind>
  Statement<Kind> statement() const {
    Strings fields = split(text, '\0');
    fields.pop_back();
    return {static_cast<Kind>(code), std::move(fields)};
  }
};

/// The `text` of an event that carries a statement with these fields.
inline std::string packed(const Strings& fields) {
  std::string all;
  for (const std::string& field : fields) all += field + '\0';
  return all;
}

/// The meters at the end of one window of a loop.
struct Sample {
  std::int64_t iterations = 0;
  std::int64_t blobs_out = 0;
  std::int64_t heap_blocks = 0;
  std::int64_t heap_bytes = 0;
  std::int64_t resident_bytes = 0;
  std::int64_t virtual_bytes = 0;
  /// The adapter's counter after, and just before, the collection that ends the window.
  std::int64_t counter = 0;
  std::int64_t uncollected_counter = 0;
  /// What libc's allocator has handed out behind the heap counter's back.
  std::int64_t unmetered_bytes = 0;
  /// Open file descriptors, threads, and mappings that have a file.
  std::int64_t descriptors = 0;
  std::int64_t threads = 0;
  std::int64_t mappings = 0;
  /// How far each fell, after any turn of the window, below where the window began.
  std::int64_t blobs_dip = 0;
  std::int64_t blocks_dip = 0;
  std::int64_t bytes_dip = 0;
  /// What was taken out of bounded caches at the end of the window.
  std::int64_t trimmed_bytes = 0;
  /// A managed runtime's live objects, and its handles to them.
  std::int64_t managed_bytes = 0;
  std::int64_t managed_handles = 0;
};

inline constexpr std::int64_t counted_turns = 100;

struct Loop {
  LoopLength length = LoopLength::none;
  /// The first ends the warm-up.
  std::vector<Sample> samples;
};

enum class Ending : std::uint8_t {
  finished,
  crashed,
  hung,
  out_of_memory,
  killed_for_memory,
  journal_full
};

/// All that is known of one run of one case.
struct Observation {
  std::vector<Event> events;
  Ending ending = Ending::finished;
  /// Where and how the worker ended, unless it finished.
  int last_step = no_step;
  bool ended_in_loop = false;
  ViolationDetail how_it_ended;
  std::string last_output;
  /// An earlier case in its process was allowed to corrupt it.
  bool is_tainted = false;
  /// Of its steps, which were run for that in a process of their own.
  bool has_snapshot = false;
  std::vector<Sighting> sightings;

  bool has(EventKind kind) const { return std::ranges::count(events, kind, &Event::kind) > 0; }
};

}  // namespace lifetime
