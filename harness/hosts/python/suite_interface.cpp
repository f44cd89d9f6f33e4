// The meters, for the process in which `pytest --lifetimes` repeats tests. lifetime_check._suite
// calls these through ctypes, with the GIL.

#include "harness/engine/instruments.hpp"
#include "harness/hosts/python/object.hpp"
#include "harness/hosts/python/python_stacks.hpp"
#include "harness/meters/allocator_audit.hpp"
#include "harness/meters/handles.hpp"
#include "harness/meters/process_size.hpp"

namespace lifetime::python {
namespace {

/// Never destroyed, since it holds Python's objects.
struct SuiteMeters {
  std::unique_ptr<StackSource> stacks = python_stacks();
  std::optional<BlockTracker> tracker;
  std::array<Strings, handle_kinds.size()> handles_before;
};

SuiteMeters& suite_meters() {
  static auto* const meters = new SuiteMeters;
  return *meters;
}

PyObject* bytes_of(const std::string& words) { return Py_BuildValue("y", words.c_str()); }

template <class Items, class Convert>
PyObject* tuple_of(const Items& items, Convert convert) {
  PyObject* tuple = PyTuple_New(std::ssize(items));
  ssize_t place = 0;
  for (const auto& item : items) PyTuple_SetItem(tuple, place++, convert(item));
  return tuple;
}

}  // namespace

#pragma GCC visibility push(default)
extern "C" {

/// Threads, descriptors and mappings; blocks and bytes of the heap; virtual and resident size.
void lifetime_check_suite_read(std::int64_t* levels) noexcept {
  Sample sample;
  count_handles(false, sample);
  const HeapTotals heap = live_heap();
  const ProcessSize size = process_size();
  std::ranges::copy(std::array{sample.threads, sample.descriptors, sample.mappings, heap.blocks,
                               heap.bytes, size.virtual_bytes, size.resident_bytes},
                    levels);
}

std::int64_t lifetime_check_suite_telling_rise(int kind) noexcept {
  return handle_kinds[kind].telling_rise;
}

void lifetime_check_suite_note_handles(int kind) noexcept {
  suite_meters().handles_before[kind] = handle_kinds[kind].list();
}

PyObject* lifetime_check_suite_name_handles(int kind) noexcept {
  return bytes_of(commonest_since(handle_kinds[kind], suite_meters().handles_before[kind]));
}

/// The libraries, loaded since the last time, whose allocations the heap meter cannot see.
PyObject* lifetime_check_suite_unseen_libraries() noexcept {
  return tuple_of(audit_allocators(), [](const Reason& why) { return bytes_of(why.fields[0]); });
}

/// Calls `work`, which must not raise. The first call since `forget` is a rehearsal.
void lifetime_check_suite_track(PyObject* work) noexcept {
  SuiteMeters& meters = suite_meters();
  const auto call = [&] { Object::borrow(work)(); };
  if (meters.tracker) return meters.tracker->record(call);
  meters.tracker.emplace(*meters.stacks).rehearse(call);
}

/// Each site as (stack, blocks), and each block as (address, size, round).
PyObject* lifetime_check_suite_sites() noexcept {
  const std::optional<BlockTracker>& tracker = suite_meters().tracker;
  return tuple_of(tracker ? tracker->sites() : std::vector<LeakSite>{}, [](const LeakSite& site) {
    PyObject* blocks = tuple_of(site.blocks, [](const TrackedBlock& block) {
      return Py_BuildValue("(kki)", block.address, block.size, block.round);
    });
    return Py_BuildValue("(yN)", site.stack.c_str(), blocks);
  });
}

void lifetime_check_suite_forget() noexcept { suite_meters().tracker.reset(); }

}  // extern "C"
#pragma GCC visibility pop

}  // namespace lifetime::python
