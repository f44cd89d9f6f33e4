#include "harness/model/rule.hpp"

#include <array>

namespace lifetime {
namespace {

using enum Rule;

constexpr auto rules = std::to_array<RuleInfo>({
    {missed_release,
     "missed-release",
     "never releases an imported tensor",
     "The last holder is gone and the tensor was never released. Keeping a bounded number of "
     "tensors is a warning.",
     "The ledger counts no deleter call after the host has settled.",
     "Call the deleter on every path that takes the tensor, also when it has no elements or its "
     "data is NULL. A smart pointer skips its deleter for NULL, so tie it to the struct.",
     {.symptoms = {owner_leak}, .explains_growth = true, .keeps = true},
     "never lets go of an argument"},
    {double_release,
     "double-release",
     "releases a tensor twice",
     "A tensor was released twice.",
     "The ledger counts two deleter calls.",
     "Give the tensor one owner. When an import fails, either rename the capsule and call the "
     "deleter, or do neither: the destructor of a capsule that was not renamed calls it too.",
     {.symptoms = {early_release, dangling_export, use_after_release, wrong_data, crash},
      .is_recorded = true}},
    {early_release,
     "early-release",
     "releases a tensor that it still points into",
     "A tensor was released while a holder still pointed into it. Ending a buffer export while "
     "keeping the exporting object is a warning.",
     "After the release, a holder's data address still lies inside the lent memory.",
     "Let every tensor and view share ownership of the import, or copy before releasing. On the "
     "buffer protocol, hold the Py_buffer and not just the object. A function that returns a view "
     "of its argument must make the argument the view's base or owner.",
     {.symptoms = {dangling_export, use_after_release, wrong_data, crash, owner_leak, memory_error},
      .explains_growth = true,
      .shown_by_reading = true},
     "returns a view that does not keep its argument alive"},
    {use_after_release,
     "use-after-release",
     "touches a tensor after releasing it",
     "A tensor's struct, shape, strides or data were touched after its release.",
     "The deleter protects the tensor's pages, and the fault handler records the touch.",
     "The deleter frees the struct too. Copy out what you need first, and call the deleter last. "
     "An object that keeps a pointer into an array must keep a reference to the array.",
     {.symptoms = {wrong_data, crash}, .is_recorded = true, .meter = Meter::guard_pages},
     "touches an argument that is gone"},
    {wrong_deleter_argument,
     "wrong-deleter-argument",
     "gives the deleter the wrong pointer",
     "The deleter got another pointer than the path promises.",
     "The deleter compares its argument with the address that was handed over.",
     "Keep the producer's pointer and pass that back, never the address of a copy: most deleters "
     "free their argument.",
     // With several blobs out, the ledger has had to guess which one was meant.
     {.symptoms = {early_release, dangling_export, use_after_release, wrong_data}}},
    {dangling_export,
     "dangling-export",
     "leaves a live export dangling",
     "A live export's data, shape or strides were freed or overwritten. It is a warning if the "
     "adapter marks the operation as a documented hazard. An array that a function returns is an "
     "export too; if the next call only overwrites it, that is a warning.",
     "The harness watches the export's addresses for a free, allocates arrays of the same size, "
     "and compares the export with what it was.",
     "Let the export own a reference to the storage, not to the mutable tensor, and give it its "
     "own copy of shape and strides. Give a returned array a base that owns its memory, or copy.",
     {.symptoms = {use_after_release, wrong_data, crash, memory_error},
      .explains_growth = true,
      .shown_by_reading = true,
      .twin = early_release},
     "returns an array over memory that it does not keep"},
    {owner_leak,
     "owner-leak",
     "keeps an owner alive after everything is dropped",
     "An owner or a source object is still referenced when all holders are dropped. Keeping a "
     "bounded number of them is a warning. A call breaks it by adding a reference, which nothing "
     "holds, to any object.",
     "A weak reference, or the reference count, after a collection. For a call, a snapshot shows "
     "that a count has risen, and that the pointers to the object have not.",
     "Give back the reference on every path, also when an export is refused, a capsule is never "
     "consumed or a function raises.",
     {.explains_growth = true, .keeps = true, .twin = missed_release},
     "keeps a reference that it should give back"},
    {deferred_release,
     "deferred-release",
     "leaves native objects to the garbage collector",
     "Native objects pile up until a garbage collection happens to run.",
     "The adapter's counter rises with every exchange, and falls at a collection.",
     "Close temporaries before returning. The collector does not see native memory, so it may "
     "not run before that memory is gone.",
     {.is_growth = true}},
    {heap_growth,
     "heap-growth",
     "loses heap memory",
     "A call loses a block, or live heap memory keeps rising with the number of exchanges.",
     "A snapshot finds no pointer to the block. Or the low-water mark of live malloc blocks or "
     "bytes, or of the adapter's counter, keeps rising "
     "through a loop of sixteen times --iterations in a fresh process.",
     "Free what each call allocates, also when it fails, or bound the cache that keeps it.",
     {.is_growth = true, .meter = Meter::heap}},
    {rss_growth,
     "rss-growth",
     "loses memory outside the heap",
     "Resident or virtual size keeps rising with the number of exchanges, while the heap is flat.",
     "The low-water mark of the size keeps rising through a loop of sixteen times --iterations in "
     "a fresh process.",
     "Look for an mmap without its munmap, or a private allocator that is never given its blocks "
     "back.",
     {.is_growth = true, .meter = Meter::size}},
    {exception_lost, "exception-lost", "loses a pending exception during a release",
     "A release cleared or replaced a pending exception. In a deep run, a call fails without an "
     "exception, or returns a result with one.",
     "The harness sets an exception, drops the holder, and looks for the same exception. A twin "
     "compares the call's result with the pending exception.",
     "Save and restore the exception in destructors and deleters. Test a capsule's name with "
     "PyCapsule_IsValid, which sets no error that you then have to clear."},
    {protocol,
     "protocol",
     "breaks the exchange protocol",
     "A capsule is not renamed or is taken twice, an unknown major version is accepted, copy=True "
     "aliases, or an export is newer than max_version allows. Ignoring a read-only flag is a "
     "warning.",
     "The harness inspects the capsule, the struct and the holder's address.",
     "The finding names the clause, and docs/reference.md lists them all. Fill in every member "
     "that the specification requires, and check a capsule's name and version before all else.",
     {.symptoms = {double_release, early_release, dangling_export, use_after_release, wrong_data}}},
    {wrong_data,
     "wrong-data",
     "reads other values than were lent",
     "A holder reads other values than were lent.",
     "The harness compares up to 64 elements of the holder with the pattern that it lent.",
     "Honour byte_offset and strides (which count elements), or refuse the tensor.",
     {.shown_by_reading = true}},
    {unclear_ownership, "unclear-ownership", "leaves it unclear who owns a tensor that it refuses",
     "A failed C call sometimes releases the tensor and sometimes does not. Always a warning.",
     "The ledger's counts for refused tensors differ from case to case.",
     "Choose one rule for failure and document it. As it is, a caller must leak or free twice."},
    {crash, "crash", "crashes",
     "The worker died during a step. It is a warning if the descriptor was illegal, or one that "
     "no consumer could copy.",
     "The worker's exit status, with the step from the ledger.",
     "Refuse what you do not support. A deleter may be NULL, and yours may be called on any "
     "thread, without the GIL, and after the interpreter has ended."},
    {hang, "hang", "stops answering", "A step did not end within --timeout.",
     "The runner watches the worker's progress.",
     "Look for a deleter that waits for a lock, such as the GIL, which the waiting thread holds. "
     "If the step is only slow, raise --timeout."},
    {memory_error,
     "memory-error",
     "touches memory that is not its to touch",
     "AddressSanitizer or Valgrind reported an overflow, a use after free or a bad free. Or a twin "
     "has "
     "written past the end of a block.",
     "With --under asan or --under valgrind, the tool's report during one of the case's steps.",
     "The stacks show the access and the block. With no block, or as 'use-after-poison', the "
     "access is past the end of the lent data: check sizes, strides and empty tensors.",
     // A sanitizer ends the process when it has reported.
     {.symptoms = {wrong_data, crash}, .explains_growth = true, .is_recorded = true}},
    {data_race,
     "data-race",
     "has a data race",
     "ThreadSanitizer reported a data race.",
     "With --under tsan, the tool's report while several threads import, export or drop.",
     "The stacks show both accesses. A deleter may run on any thread, so reference counts must be "
     "atomic, and shared tables locked.",
     {.symptoms = {wrong_data, crash}, .explains_growth = true, .is_recorded = true}},
    {stolen_reference,
     "stolen-reference",
     "drops a reference that it does not own",
     "A call left an object with fewer references than it has holders.",
     "A snapshot after the call shows that the object's count has fallen, and that the pointers to "
     "it have not.",
     "Arguments are borrowed. Call Py_INCREF before you return one, or pass one to a function that "
     "steals, such as PyTuple_SetItem, PyArray_SetBaseObject or, for a dtype, PyArray_FromAny.",
     {.symptoms = {double_release, early_release, use_after_release, dangling_export, owner_leak,
                   missed_release, crash, memory_error},
      .explains_growth = true}},
    {handle_growth,
     "handle-growth",
     "leaves file descriptors, threads or mappings behind",
     "Open file descriptors, threads or mapped files keep rising with the number of exchanges.",
     "Their count rises throughout a loop in a fresh process, which ends at a few hundred.",
     "Close what the finding names, also when the call fails. Join a thread, or use a pool of a "
     "fixed size.",
     {.symptoms = {owner_leak, heap_growth, rss_growth},
      .is_growth = true,
      .meter = Meter::handles}},
    {uncollectable_cycle,
     "uncollectable-cycle",
     "makes a cycle that is never freed",
     "A cycle through a native object is never freed. In a deep run, a type that has no support "
     "for the collector at all is a warning.",
     "A snapshot finds objects that only point to each other, and that the collector cannot free. "
     "A twin gives the object a member, and asks its tp_traverse for that.",
     "Give the type Py_TPFLAGS_HAVE_GC, a tp_traverse that visits every object that it holds, and "
     "a tp_clear.",
     {.explains_growth = true}},
});
static_assert(is_in_order(rules, &RuleInfo::rule));

}  // namespace

std::span<const RuleInfo> all_rules() { return rules; }

const RuleInfo& info_of(Rule rule) { return rules.at(static_cast<std::size_t>(rule)); }

const Strings& names_of(Rule) {
  static const Strings names = names_in(rules, &RuleInfo::id);
  return names;
}

const Strings& names_of(Severity) {
  static const Strings names{"error", "warning"};
  return names;
}

}  // namespace lifetime
