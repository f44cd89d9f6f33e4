#include "reports/phrases.hpp"

#include "harness/model/tool.hpp"

namespace lifetime {
namespace {

class Fields {
 public:
  explicit Fields(Strings values) : values_(std::move(values)) {
    values_.resize(std::max<std::size_t>(values_.size(), 3));
  }

  const Strings& all() const { return values_; }
  std::int64_t number(std::size_t index) const {
    return std::strtoll(values_[index].c_str(), nullptr, 10);
  }
  /// The second, as a size.
  std::string size() const { return byte_size(static_cast<double>(number(1))); }
  std::string into(const char* pattern) const {
    return format_arguments(pattern, fmt::make_format_args(values_[0], values_[1], values_[2]));
  }

 private:
  Strings values_;
};

std::string growth_words(const char* what, const Fields& fields) {
  return text("{} kept rising through {}", what, counted(fields.number(0), "exchange"));
}

std::string heap_words(const Fields& fields) {
  const std::int64_t period =
      fields.number(1) > 0 ? (fields.number(0) + fields.number(1) / 2) / fields.number(1) : 0;
  return growth_words("the live heap", fields) +
         (period > 1 ? text(", by a block in about {}", grouped(period)) : "");
}

std::string handle_words(const char* what, const Fields& fields) {
  const std::string& name = fields.all()[2];
  return text("{} rose by {} in {}{}", what, grouped(fields.number(1)),
              counted(fields.number(0), "exchange"), name.empty() ? "" : ", such as " + name);
}

std::string time_words(const Fields& fields) {
  return text("{:.1f} s", static_cast<double>(fields.number(0)) / 1000);
}

const char* cause_of_size(const std::string& cause) {
  if (cause == "files") return "mapped files or shared memory";
  if (cause == "gaps") return "fragmentation: free gaps between blocks that stay";
  if (cause == "heap") return "heap memory with no single holder, such as that of new imports";
  return "outside malloc: a private pool, mappings, or blocks of over 1 GiB";
}

std::string who_ended(const Fields& fields) {
  return fields.all()[1].empty() ? "worker" : fields.all()[1];
}

std::string lost_words(const Fields& fields) {
  const std::string& object = fields.all()[2];
  const std::int64_t count = fields.number(0);
  if (object.empty())
    return text("{} lost: nothing points to {}", fields.size(), counted(count, "block"));
  return text("{} lost: nothing reaches {}{}", fields.size(), object,
              count > 1 ? ", and " + counted(count - 1, "more block") : "");
}

std::string lacking(const Fields& fields, const char* pattern) {
  constexpr std::size_t most_named = 3;
  Strings names(fields.all().begin() + 1, fields.all().end());
  std::erase(names, "");
  if (const std::size_t all = names.size(); all > most_named) {
    names.resize(most_named);
    names.push_back(text("{} more", all - most_named));
  }
  return text("{}: {}", join(names, ", "), fields.into(pattern));
}

std::string release_words(const Fields& fields) {
  if (fields.number(0) == release_by::capsule) return "released by the capsule's destructor";
  if (fields.number(0) == release_by::caller) return "taken back by the caller";
  const bool is_wrong = (fields.number(0) & release_by::wrong_argument) != 0;
  return text("released{}{}", is_wrong ? " with the wrong pointer" : "",
              fields.number(1) != 0 ? " on another thread" : "");
}

std::string words_of(const Statement<Happening>& happening) {
  using enum Happening;
  const Fields fields(happening.fields);
  switch (happening.kind) {
    case none: break;
    case stored: return fields.into("{}");
    case refused: return fields.into(fields.all()[0].empty() ? "refused" : "refused: {}");
    case skipped: return "skipped";
    case released: return release_words(fields);
    case left_with_caller: return "left with the caller";
    case touched: return fields.into("{} touched after release");
    case buffer_acquired: return "buffer acquired";
    case buffer_ended: return "buffer export ended";
    case capsule_renamed: return "capsule renamed";
    case capsule_not_renamed: return "capsule not renamed";
    case capsule_taken_again: return "capsule taken again";
    case argument_gone: return fields.into("`{}` is gone");
    case is_copy: return fields.into("{} is a copy");
    case is_alias: return fields.into("{} is an alias");
    case looked: return fields.into("read through {}");
    case values_matched: return "values as lent";
    case allocation_failed: return "an allocation failed";
    case still_referenced: return fields.into("{} is still referenced");
  }
  return "";
}

}  // namespace

bool names_a_lost_object(const ViolationDetail& detail) {
  // A saved report has only the sentence.
  return words_of(detail).find(" lost: nothing reaches ") != std::string::npos;
}

std::string words_of(const ViolationDetail& detail) {
  using enum Clause;
  const Fields fields(detail.fields);
  switch (detail.kind) {
    case none: break;
    case stored:
    case tool_memory_error:
    case tool_data_race: return fields.into("{}");
    case deleter_not_called: return "deleter calls 0, expected 1";
    case argument_kept: return "the argument is still referenced";
    case buffer_not_ended: return "the buffer export is never ended";
    case array_pinned: return "the array stays pinned or referenced";
    case pin_not_freed: return "the GCHandle that pins its copy of the array is never freed";
    case loop_kept_blobs:
      return text("the loop left {} unreleased", counted(fields.number(0), "tensor"));
    case deleter_called_twice: return "deleter calls 2, expected 1";
    case deleter_and_capsule:
      return "it calls the deleter and does not rename the capsule, whose destructor then calls it "
             "too";
    case buffer_released_twice: return "it releases a buffer export twice";
    case handle_freed_twice: return "it frees a GCHandle twice";
    case loop_released_twice: return "a tensor of the loop was released twice";
    case released_under_tensor:
    case released_under_export:
      return fields.into("the tensor was released while {} still pointed into it");
    case array_moved:
      return fields.into("the collector moved or freed the array while {} still pointed into it");
    case freed_under_tensor:
      return fields.into("the memory was freed while {} still pointed into it");
    case argument_released:
      return fields.into(fields.all()[1].empty()
                             ? "`{}` points into the argument, which has been freed"
                             : "`{}` points into `{}`, which has been freed");
    case argument_touched: return fields.into("the memory of `{}` was touched after it was freed");
    case result_freed_in_call:
      return fields.into("`{}` points into memory that was freed before the call returned");
    case result_freed_by_call:
      return fields.into("`{}` points into memory that the next call frees");
    case result_freed: return fields.into("`{}` is alive, and its memory was freed");
    case result_on_stack: return fields.into("`{}` points into the stack of a call that has ended");
    case result_unreadable: return fields.into("`{}` points into memory that cannot be read");
    case result_changed: return fields.into("`{}` is alive, and its values were overwritten");
    case result_overwritten:
      return fields.into("the values of `{}` are overwritten later, as in a scratch buffer");
    case argument_referenced:
      return fields.into("`{}` is still referenced when the arguments and the result are dropped");
    case result_fails_later:
      return fields.into("`{}` can be used while the arguments live, and then raises {}");
    case object_freed: return fields.into("`{}` was freed before the call returned it");
    case buffer_ended_early:
      return "it ends the buffer export and keeps the pointer, so the exporter may resize or free "
             "the memory";
    case touched_after_release: return fields.into("its {} was touched after the release");
    case transient_touched: return "its transient struct was touched after the import returned";
    case wrong_argument: return "the deleter's argument is not the pointer that was handed over";
    case export_part_freed:
      return fields.into("export {} is alive, and the memory of its {} was freed");
    case export_unreadable:
      return fields.into(
          "export {} is alive, and its struct, shape or strides can no longer be read");
    case export_shape_changed:
      return fields.into("export {} is alive, and its shape changed from {} to {}");
    case export_strides_changed: return fields.into("export {} is alive, and its strides changed");
    case export_struct_changed:
      return fields.into("export {} is alive, and its struct was overwritten");
    case export_data_changed:
      return fields.into("export {} is alive, and its data was overwritten");
    case export_data_unreadable:
      return fields.into("export {} is alive, and its data can no longer be read");
    case export_data_reused:
      return fields.into("export {} is alive, and its data was given to a new tensor");
    case export_outlives_close:
      return fields.into(
          "export {} still points to the memory of a tensor that was closed; the library documents "
          "that this ends it");
    case owner_alive: return fields.into("{} is still referenced when all holders are dropped");
    case source_alive: return "the source object is still referenced";
    case counter_piles_up: return "the library's counter rises until a collection runs";
    case heap_grows: return heap_words(fields);
    case unmetered_heap_grows:
      return text(
          "{}, by {} in all; it is allocated past the heap counter, as through a pointer from "
          "dlsym",
          growth_words("the heap", fields), byte_size(static_cast<double>(fields.number(1))));
    case gc_handles_grow:
      return text("{}, by {} in all", growth_words("the number of GCHandles", fields),
                  grouped(fields.number(1)));
    case managed_heap_grows:
      return text("{}, by {} in all; no collection frees these objects",
                  growth_words("the managed heap", fields),
                  byte_size(static_cast<double>(fields.number(1))));
    case tool_found_leak:
      return text("{}: the loop lost {} in {}", fields.all()[0],
                  byte_size(static_cast<double>(fields.number(1))),
                  counted(fields.number(2), "block"));
    case descriptors_grow: return handle_words("open file descriptors", fields);
    case threads_grow: return handle_words("threads", fields);
    case mappings_grow: return handle_words("mapped files", fields);
    case blocks_lost: return lost_words(fields);
    case cycle_lost: return lost_words(fields) + ", in a cycle that the collector cannot free";
    case mappings_lost:
      return text("nothing points to {} of {}", counted(fields.number(0), "mapping"),
                  fields.size());
    case references_surplus:
    case type_not_released:
      return text("{} gained {} that nothing holds{}", fields.all()[2],
                  counted(fields.number(0), "reference"),
                  fields.number(1) > 0 ? text(", with {} lost", fields.size()) : "");
    case references_missing:
      if (fields.all()[2].ends_with("too early"))
        return "an object was freed while others still held it";
      return text("{} lost {} that its holders still count on", fields.all()[2],
                  counted(fields.number(0), "reference"));
    case block_freed_twice:
      return text("a block{} was freed again", fields.number(1) > 0 ? " of " + fields.size() : "");
    case freed_block_written:
      return text("a block of {} was changed after it was freed", fields.size());
    case memory_held:
      return text("{} in {} still held at the end", fields.size(),
                  counted(fields.number(0), "block"));
    case descriptors_held:
      return text("{} are still open at the end", counted(fields.number(0), "file descriptor"));
    case threads_held:
      return text("{} are still running at the end", counted(fields.number(0), "thread"));
    case killed: return "the process was killed, perhaps for lack of memory";
    case freed_block_read: return text("a block of {} was read after it was freed", fields.size());
    case block_overrun: return text("the bytes behind a block of {} were changed", fields.size());
    case result_dangles: return text("reading it touches a freed block of {}", fields.size());
    case buffer_on_stack: return "its buffer lies in a frame that has returned";
    case exception_missing: return "the call reports a failure, and no exception is set";
    case exception_ignored: return "the call returns a result, and an exception is set";
    case member_not_traversed:
      return fields.into("it holds {2}, which its tp_traverse does not visit");
    case type_not_traversed:
      return "a subclass that has one of its own instances as an attribute is never freed";
    case no_collector_support:
      return fields.into("it holds {2}, and the collector cannot look into it");
    case memory_piles_up:
    case size_piles_up:
      return text("{} by {} in {}",
                  detail.kind == memory_piles_up ? "the heap grew"
                                                 : "resident memory outside the heap grew",
                  fields.size(), counted(fields.number(0), "call"));
    case descriptors_pile_up:
    case threads_pile_up:
      return text("{} left after {}",
                  counted(fields.number(1),
                          detail.kind == threads_pile_up ? "more thread" : "more file descriptor"),
                  counted(fields.number(0), "call"));
    case holder_grows: return text("it grew by {} in {}", fields.size(), time_words(fields));
    case open_files_rise:
    case threads_rise:
      return text("{} in {}",
                  counted(fields.number(1),
                          detail.kind == threads_rise ? "more thread" : "more file descriptor"),
                  time_words(fields));
    case resident_size_rises:
      return text(
          "RSS rose by {} in {}, and nothing that is lost or held explains it; most of that is {}",
          fields.size(), time_words(fields), cause_of_size(fields.all()[2]));
    case size_grows: return growth_words("the process's size", fields);
    case exception_lost: return "the pending exception was cleared or replaced";
    case used_capsule_taken: return "it takes a capsule that is already used";
    case capsule_not_renamed:
    case copied_without_renaming: return "it imports a capsule without renaming it";
    case major_version_accepted: return fields.into("it accepts major version {}");
    case import_copy_aliases: return "with copy=True, the tensor shares the lent memory";
    case export_copy_aliases: return "an export with copy=True shares its owner's memory";
    case read_only_ignored: return "it ignores the read-only flag, and exports as writable";
    case versioned_unasked: return "without max_version, it exports the versioned struct";
    case versioned_for_old_version: return "with max_version 0.8, it exports the versioned struct";
    case not_a_dlpack_capsule: return "the export is not an unused DLPack capsule";
    case not_arrow_capsules: return "the export is not a pair of unused Arrow capsules";
    case child_released_in_place: return "it releases a child in place, which is the parent's job";
    case release_not_marked: return "its release callback does not mark the struct released";
    case failure_without_exception: return "it fails without setting an exception";
    case part_not_released: return fields.into("{}: release calls 0, expected 1");
    case part_released_twice: return fields.into("{}: release calls 2, expected 1");
    case moved_without_marking:
      return fields.into(
          "{}: it is taken without being marked released, so its capsule releases it too");
    case buffer_never_acquired: return "it releases a buffer export that it has not acquired";
    case part_released_early:
      return fields.into("{1}: it was released while {0} still pointed into it");
    case part_touched: return fields.into("{}: it was touched after its release");
    case export_part_changed: return fields.into("export {} is alive, and its {} was overwritten");
    case export_part_unreadable:
      return fields.into("export {} is alive, and its {} cannot be read");
    case not_a_stream_capsule: return "the export is not an unused Arrow stream capsule";
    case callback_is_null: return fields.into("its callback {} is NULL");
    case part_missing: return fields.into("the export lacks its {}");
    case size_negative: return fields.into("the export's {} has a negative {}");
    case children_differ:
      return fields.into("the export's {} has {} children, and its schema has {}");
    case nested_without_end: return "the export's children are nested more than 300 deep";
    case import_copied_unasked: return "with copy=False, it makes a copy";
    case export_copied_unasked: return "an export with copy=False is a copy";
    case copy_not_flagged: return "an export with copy=True lacks the flag IS_COPIED";
    case flagged_copy_aliases:
      return "an export has the flag IS_COPIED, and shares its owner's memory";
    case device_ignored: return "asked for another device, it exports CPU memory";
    case strides_left_out: return "it declares DLPack 1.2 or later, and exports NULL strides";
    case shape_differs: return fields.into("{}: it has shape {}, and {} was lent");
    case values_differ: return fields.into("{}: its values are not those that were lent");
    case values_unreadable: return fields.into("{}: its data cannot be read");
    case failures_disagree:
      return "this failure calls the deleter, and other failures leave that to the caller";
    case died_of_signal:
      return text("the {} died of {}", who_ended(fields),
                  signal_text(static_cast<int>(fields.number(0))));
    case exited: return text("the {} exited with status {}", who_ended(fields), fields.all()[0]);
    case timed_out: return fields.into("the step did not end in {} s");
  }
  return "";
}

std::string words_of(const Reason& reason) {
  using enum Why;
  const Fields fields(reason.fields);
  switch (reason.kind) {
    case none: break;
    case stored:
    case adapter_says: return fields.into("{}");
    case refused: return fields.into("{}: {}");
    case refused_silently: return fields.into("{}: the call failed");
    case no_reimport: return fields.into("{}: the path has no re-import");
    case foreign_type:
      return fields.into("{}: the object is not of the type that has the exchange table");
    case malformed_export: return fields.into("{}: the export is not what its path promises");
    case makes_no_tensors: return fields.into("{}: this host makes no tensors");
    case interrupted: return "the run was interrupted";
    case growth_unconfirmed: return "the run was interrupted before its growth could be confirmed";
    case like_a_hang: return fields.into("cases like it hung in {}");
    case stopped_at_max_memory: return "the worker was stopped at --max-memory";
    case killed_for_memory:
      return "the kernel killed the worker for lack of memory; lower --jobs or --max-memory";
    case aborts_without_memory: return "the target ends the process when an allocation fails";
    case never_asked: return "the target never asked the source object for the tensor";
    case unclean_shutdown:
      return "the target does not shut down cleanly even when nothing was exchanged";
    case carrier_at_fault:
      return fields.into("{} shows the same {} by itself; check it as a target");
    case side_at_fault: return fields.into("{} shows the same {} by itself");
    case export_at_fault: return fields.into("it imports an export of {}, which dangles by itself");
    case like_a_late_release:
      return "its release did not come in time; in cases like it, it came after a longer wait";
    case began_to_refuse:
      return fields.into(
          "the target began to refuse what it had taken, so the loop measured nothing ({})");
    case journal_full: return "it recorded more events than the journal holds (64 MiB)";
    case blobs_full: return "it asked for more tensors than a process can guard (8,192)";
    case example_raised: return fields.into("the check raises on its own examples: {}");
    case too_slow_to_vary:
      return "the check is slow, so it was called again with only some variations; give "
             "--iterations";
    case variation_unmade: return fields.into("this variation of the example cannot be made: {}");
    case like_a_second_release:
      return fields.into("{}: it may follow from {}, which now and then releases a tensor twice");
    case like_a_corruption: return fields.into("{}: it may follow from {}, which corrupts memory");
    case no_snapshot: return fields.into("references: no snapshot could be taken ({})");
    case refused_in_snapshot:
      return "references: the call raised when it was made after others, for a snapshot";
    case snapshot_cut_short:
      return "references: this call, or many like it, ended before a snapshot could be taken";
    case threads_linger:
      return "growth: threads pile up for a while and then end, which would hide it";
    case missed_planted_descriptor: return "it missed a planted file descriptor";
    case call_is_slow:
      return "growth: the call is slow, so this case was not repeated; "
             "give --iterations";
    case callable_raised: return fields.into("calling the result with no arguments raised {}");
    case array_unreadable: return fields.into("where `{}` points: {}");
    case array_off_cpu: return fields.into("where `{}` points: it is not in CPU memory");
    case items_unread: return fields.into("what `{}` yields after its first 64 items");
    case result_too_large:
      return "a part of the result: it has more than 200 arrays, or 10,000 objects to search";
    case passed_as_it_is:
      return fields.into(
          "what outlives `{}`: this {} is passed as it is; make it in the check, from an example");
    case numpy_hides_frees:
      return "frees of arrays under 1 KiB: NumPy before 1.22 keeps them; use larger examples";
    case reimport_abandoned: return "releases: a failed re-import left it open who has the export";
    case layout_unreadable: return "the export's layout cannot be read";
    case no_export_to_read: return "values not read: the target exports no such tensor";
    case values_converted: return "values not compared: the target converts the tensor";
    case values_not_shown: return "values not compared: the export is not one run of numbers";
    case parts_too_many: return "a part of the export: it has more than 200 buffers and strings";
    case stream_without_end: return "the end of the stream: it did not come in 1,000 batches";
    case export_dies_with_host: return "this path's exports cannot outlive the host";
    case export_refuses: return "values not read: the export refuses to be used by then";
    case legacy_struct_asked:
      return "the versioned struct: the target asks __dlpack__ for the legacy one";
    case adapter_raised: return fields.into("the adapter's `{}` raised {}");
    case watches_full: return "frees: more than 1,024 addresses were to be watched at once";
    case quarantine_full:
      return "frees: one step freed more than 1,048,576 blocks or 256 MiB, and the rest were not "
             "watched";
    case refused_in_loop: return "some turns of the loop were refused, and measured nothing";
    case collected_in_loop:
      return "deferred-release: the runtime collected in the middle of a loop";
    case loop_at_max_memory: return "growth: the loop was stopped near --max-memory";
    case loop_shortened:
      return "slow growth: the loop was shortened to save time or memory; give --iterations";
    case grows_when_idle: return "growth: the process grows as fast while nothing is exchanged";
    case growth_open:
      return "growth: memory rose, and the loop ended before it was clear whether that stops; "
             "raise --iterations";
    case growth_behind_blobs:
      return "growth: the loop kept more and more of what it was given, which would hide it";
    case growth_reachable: return "growth of memory that is still reachable: run without --under";
    case missed_planted_release: return "it missed a planted release";
    case missed_planted_touch: return "they missed a planted touch";
    case missed_planted_leak:
      return "it missed a planted leak, so the host's allocations bypass malloc";
    case missed_planted_mapping: return "it missed a planted mapping";
    case grows_in_empty_loop: return "it grows in an empty loop";
    case runtime_sizes_its_heap: return "the runtime grows and shrinks its heap as it likes";
    case tool_has_no_leak_check: return "ThreadSanitizer has its own allocator, and no leak check";
    case tool_checks_leaks:
      return fields.into("the leak check of {} takes its place, and sees only unreachable blocks");
    case tool_keeps_memory: return fields.into("{} keeps memory of its own");
    case tool_hides_frees:
      return "frees of what an export points to: ThreadSanitizer hides them; run without --under";
    case tool_missed_fault:
      return fields.into(
          "{1}: {0} did not report a planted one; look at its options and suppressions, and allow "
          "ptrace");
    case tool_names_no_functions:
      return "suppressions: the sanitizer cannot name functions; put llvm-symbolizer or addr2line "
             "on PATH";
    case foreign_allocator:
      return fields.into("the heap of {0}: it calls {1} of {2}, which the heap meter does not see");
    case own_allocator:
      return fields.into(
          "the heap of {}: it has a malloc of its own, which the heap meter does not see");
    case test_is_skipped: return "tests that were skipped or interrupted";
    case process_ended_first: return "tests whose process ended before a snapshot";
    case imported_in_test:
      return "references to an extension's own objects, in the test that first imports it";
    case counts_cut_short: return "references, in the last tests before the process ended";
    case scan_failed: return "the scan of the memory has failed";
    case missed_planted_fault: return "it missed a planted fault";
    case malloc_cannot_be_replaced:
      return "malloc is a part of the program, or comes without malloc_usable_size";
    case grows_by_immortals:
      return "growth: each call makes objects that this Python never frees, such as interned "
             "strings, constants of new code or classes";
    case unknown_python_allocator:
      return "Python's allocator has been replaced; unset PYTHONMALLOC, or turn the profiler off";
    case calls_not_seen: {
      Strings names = fields.all();
      names.insert(names.begin(), "");
      return lacking(Fields(names),
                     "objects and references in these calls, which cannot be wrapped");
    }
    case no_native_call:
      return "native code: no test called a checked extension; name one with --lifetimes-module";
    case unknown_frames: return "Python's objects: this interpreter has an unknown layout";
    case extensions_not_wrapped:
      return "which native call is to blame: an extension could not be wrapped";
    case too_many_origins: return "what is allocated at further places, after the first 130,000";
    case too_short_to_watch: return "growth of what is held: the program was at work too briefly";
    case no_last_snapshot:
      return "what it lost after its last snapshot: it was killed, or replaced itself";
    case growth_unseen:
      return "memory kept growing, and was gone before a snapshot could see who held it; run it "
             "for longer";
    case still_running: return "what it does from now on: it is still running";
    case journal_out_of_reach:
      return "a process could not be watched; it may have a sanitizer, another user's rights, or "
             "no memory or descriptor left";
    case exchange_table_unknown:
      return "dlpack-exchange: __dlpack_c_exchange_api__ is no capsule named dlpack_exchange_api "
             "with a table of DLPack 1";
    case not_instrumented:
      return fields.all()[0] == name_of(Tool::asan)
                 ? "overflows outside calls such as memcpy and free: it is not instrumented; build "
                   "it with -fsanitize=address"
                 : "data races: it is not instrumented; build it with -fsanitize=thread";
    case describes_no_tensor: return "early-release: its adapter describes no tensor";
    case has_no_count: return "deferred-release: its adapter has no count";
    case handles_not_watched:
      return "GCHandles that are freed twice or never: this runtime does not let them be watched";
    case free_not_watched: return "from-blob-malloc: free() cannot be watched under a sanitizer";
    case never_calls_malloc:
      return "failing allocations: no import or export was seen to call malloc";
    case has_no_numpy: return "ndarray: the interpreter has no NumPy";
    case lacks_import: return lacking(fields, "it lacks an import");
    case lacks_export: return lacking(fields, "it lacks an export");
    case lacks_make: return lacking(fields, "it lacks a way to make a tensor");
    case lacks_make_option: return lacking(fields, "it lacks a way to make a tensor (see --make)");
    case lacks_view: return lacking(fields, "it lacks views");
    case lacks_read: return lacking(fields, "it lacks a way to read a tensor");
    case lacks_shutdown: return lacking(fields, "it lacks a host that shuts down");
    case lacks_mutation: return lacking(fields, "it lacks such a mutation");
    case lacks_operation: return lacking(fields, "it lacks such an operation");
    case lacks_function: return lacking(fields, "it is neither a function nor a check");
    case lacks_manner: return lacking(fields, "it has no steps with '{}'");
    case lacks_path: return lacking(fields, "it lacks a path that allows such steps");
    case lacks_scope: return lacking(fields, "it lacks scopes");
    case lacks_threads_option:
      return lacking(fields, "it is called from one thread; give --threads if it bears several");
  }
  return "";
}

std::string words_of(const Remark& remark) {
  return std::visit([](const auto& statement) { return words_of(statement); }, remark);
}

}  // namespace lifetime
