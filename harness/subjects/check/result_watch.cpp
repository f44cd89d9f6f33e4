#include "harness/subjects/check/result_watch.hpp"

#include <pthread.h>

#include "harness/meters/guard_pages.hpp"
#include "harness/meters/process_size.hpp"
#include "harness/meters/recorder.hpp"

namespace lifetime {
namespace {

/// Whether it lies in the part of this thread's stack that calls into the target use.
bool is_on_dead_stack(const std::byte* address) {
  // For the first thread this reads /proc, so it is asked once.
  static const void* const lowest = [] {
    pthread_attr_t attributes;
    void* start = nullptr;
    std::size_t size = 0;
    if (pthread_getattr_np(pthread_self(), &attributes) != 0) return start;
    pthread_attr_getstack(&attributes, &start, &size);
    pthread_attr_destroy(&attributes);
    // Without a limit on the stack, it would seem to reach down to the heap.
    constexpr std::size_t deepest = std::size_t{8} << 20;
    return static_cast<void*>(static_cast<std::byte*>(start) + size - std::min(size, deepest));
  }();
  // The frames of this look are deeper than those from which the call was made.
  constexpr std::ptrdiff_t own_frames = 64 << 10;
  return lowest && address >= lowest &&
         address - own_frames < static_cast<const std::byte*>(__builtin_frame_address(0));
}

Clause clause_for_free(Occasion occasion) {
  switch (occasion) {
    case Occasion::returned: return Clause::result_freed_in_call;
    case Occasion::called: return Clause::result_freed_by_call;
    case Occasion::dropped:
    case Occasion::other: break;
  }
  return Clause::result_freed;
}

}  // namespace

ViolationDetail ResultWatch::look(Caller& caller, Handle result, const std::string& name,
                                  Occasion occasion) {
  std::map<std::string, Watched> seen;
  Strings readable;
  ViolationDetail gravest;
  caller.visit_arrays(result, name, [&](const FoundArray& array) {
    ViolationDetail detail;
    if (array.failure.empty()) {
      readable.push_back(array.label);
      if (has_cpu_elements(array.layout)) detail = examine(array, occasion, seen[array.label]);
    } else if (occasion == Occasion::dropped && contains(readable_, array.label)) {
      detail = state(Clause::result_fails_later, array.label, array.failure);
    } else {
      note_unchecked(Why::array_unreadable, array.label, array.failure);
    }
    if (detail && (!gravest || info_of(detail.kind).severity < info_of(gravest.kind).severity))
      gravest = std::move(detail);
  });
  // What went with the export was the export's own copy.
  std::erase_if(seen, [](const auto& entry) {
    return !entry.second.memory || entry.second.memory->was_freed();
  });
  arrays_ = std::move(seen);
  readable_ = std::move(readable);
  return gravest;
}

ViolationDetail ResultWatch::examine(const FoundArray& array, Occasion occasion, Watched& now) {
  const std::byte* address = array.layout.first_element;
  if (const Blob* blob = guarded_blob_at(address)) {
    return blob->releases > 0 ? state(Clause::argument_released, array.label, blob->parameter)
                              : ViolationDetail{};
  }
  if (is_on_dead_stack(address)) return state(Clause::result_on_stack, array.label);
  Watched& before = arrays_[array.label];
  // An array may follow its storage to another place.
  const bool is_known = before.memory && before.memory->address() == address;
  now = {is_known ? std::move(before.memory) : std::make_unique<FreeWatch>(address, "data"),
         sample_values(array.layout)};
  if (now.memory->was_freed()) return state(clause_for_free(occasion), array.label);
  if (!now.values)
    return array.may_be_empty ? ViolationDetail{} : state(Clause::result_unreadable, array.label);
  if (!is_known || now.values == before.values) return {};
  // With no call and no other thread to write there, the memory was given back to some pool.
  const bool is_unexplained = occasion >= Occasion::dropped && thread_count() == 1;
  return state(is_unexplained ? Clause::result_changed : Clause::result_overwritten, array.label);
}

}  // namespace lifetime
