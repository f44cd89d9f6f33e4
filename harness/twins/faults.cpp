#include "harness/twins/faults.hpp"

#include <sys/mman.h>
#include <sys/syscall.h>

#include <cerrno>

#include "harness/hosts/python/snapshot/sightings.hpp"
#include "harness/meters/snapshot/fault_guard.hpp"
#include "harness/meters/snapshot/memory_map.hpp"
#include "harness/meters/snapshot/origins.hpp"
#include "harness/meters/stack_trace.hpp"
#include "harness/twins/call_sites.hpp"
#include "harness/twins/count_watch.hpp"
#include "harness/twins/inheritance.hpp"
#include "harness/twins/page_guard.hpp"
#include "harness/twins/twin.hpp"
#include "harness/twins/twin_heap.hpp"
#include "harness/twins/walls.hpp"

namespace lifetime::snapshot {
namespace {

constinit Range libc_module;

struct FaultyPlace {
  /// Without the interpreter's frames, and up to where the twin has made the call.
  Stack stack;
  /// The first in checked code, or 0.
  Address checked = 0;
  /// The meters have refused a pointer that was no block.
  bool is_in_meters = false;
  /// The innermost frame of a library between that and the fault, if any.
  std::string other_library;
};

FaultyPlace place_of_fault(const char* title) {
  StackTrace trace;
  open_guarded_pages();
  heap_lock.unlock();
  survives([&] { trace = capture_stack(); });
  const Sightings wording(Circumstances{});
  FaultyPlace place{{title}};
  for (const Address frame : std::span(trace.frames).first(trace.depth)) {
    if (own_module().holds(frame)) {
      if (place.checked != 0) break;
      place.is_in_meters = true;
    } else if (!is_host_code(frame)) {
      if (place.checked == 0 && is_checked_code(frame)) place.checked = frame;
      place.stack.frames.push_back(wording.frame_at(frame));
      if (place.checked == 0 && place.other_library.empty() && !libc_module.holds(frame))
        place.other_library = place.stack.frames.back();
    }
  }
  if (place.checked == 0) place.stack.frames.clear();
  return place;
}

/// Unless it is the recipe's fault, or that of the function which was made to fail.
[[noreturn]] void convict_at(const FaultyPlace& place, Sighting sighting) {
  const Address failed_place = checked_frame_of(twin_heap().failed_origin());
  if (this_twin.phase == Phase::preparing ||
      (failed_place != 0 && place.checked + 1 == failed_place))
    end_twin(TwinEnding::stopped);
  if (!place.stack.frames.empty()) sighting.stacks.insert(sighting.stacks.begin(), place.stack);
  // The first instructions of a wrapped function have been moved, and cannot be unwound.
  if (sighting.stacks.empty() && this_thread.call != 0)
    sighting.stacks.push_back(
        {function_title,
         {Sightings(Circumstances{}).frame_at(function_numbered(this_thread.call).code)}});
  if (this_thread.call != 0 && this_twin.phase != Phase::reading)
    sighting.function = function_numbered(this_thread.call).name;
  convict_twin(std::move(sighting));
}

Sighting misuse_of(Sight kind, const Block& block, std::uint32_t freed_at) {
  Sighting sighting{.kind = kind, .count = 1, .bytes = block.info->size};
  const Sightings wording(Circumstances{});
  wording.add_stack(sighting, "freed", freed_at);
  wording.add_stack(sighting, allocation_title, block.info->origin);
  return sighting;
}

[[noreturn]] void convict_of_touch(const Block& block, Address address, const Interrupted& thread) {
  const FaultyPlace place = place_of_fault(thread.was_writing() ? "written" : "read");
  const Sight kind = this_twin.phase == Phase::reading ? Sight::result_dangles
                     : thread.was_writing()            ? Sight::written_after_release
                                                       : Sight::read_after_release;
  Sighting sighting = misuse_of(kind, block, twin_heap().freed(block)->freed_at);
  // The interpreter gives back a reference that it rightly has, to an object that is gone.
  constexpr Address header_and_count = 56;
  if (this_thread.call == 0 && this_twin.phase != Phase::reading && place.checked == 0 &&
      block.info->kind == BlockKind::object && address - block.start < header_and_count) {
    sighting.kind = Sight::stolen;
    sighting.bytes = 0;
    sighting.object = "an object that was then freed too early";
  }
  // Another library may have borrowed it by itself, within the one call that checked code has made.
  if (place.checked != 0 &&
      place.checked + 1 == checked_frame_of(twin_heap().freed(block)->freed_at) &&
      block.info->kind == BlockKind::object && !place.other_library.empty()) {
    sighting.provocation = Provocation::own_code;
    set_text(this_twin.function, split(split(place.other_library, '/').back(), '.').front());
  }
  convict_at(place, std::move(sighting));
}

bool is_late_touch(const Block& block, Address address, const Interrupted& thread) {
  if (!twin_heap().freed(block) || address - block.start >= block.info->size ||
      own_module().holds(thread.instruction()))
    return false;
  // A collector without a GIL reads the slots that it has lent, free or not.
  if (block.size_class == foreign_class) return is_checked_code(thread.instruction());
  // libc reads whole vectors, which may begin or end in a neighbour.
  return room_of(block) >= page_size || thread.was_writing() ||
         !libc_module.holds(thread.instruction());
}

[[noreturn]] void convict_of_crash(int signal) {
  const FaultyPlace place = place_of_fault("crash");
  const bool lacks_memory = twin_heap().failed_origin() != 0 || twin_heap().has_run_short();
  const bool is_deliberate =
      (signal == SIGABRT || signal == SIGILL || signal == SIGTRAP) && !place.is_in_meters;
  if (lacks_memory && is_deliberate) end_twin(TwinEnding::aborted);
  // The real call has not crashed, or is about to say so itself. A fork may lack some memory.
  if (this_twin.provocation == Provocation::call_itself && !lacks_memory)
    end_twin(TwinEnding::stopped);
  convict_at(place, {.kind = Sight::signalled, .count = signal});
}

[[noreturn]] void end_at_wall() {
  if (this_twin.setting) this_twin.setting->report->has_met_wall = true;
  end_twin(TwinEnding::stopped);
}

void on_segmentation_fault(const siginfo_t& info, const Interrupted& thread) {
  constexpr int steps_for_a_freed_block = 100;
  constexpr int steps_for_a_suspect = 30'000;
  const Address address = address_of(info.si_addr);
  if (const Block block = block_at(address); is_late_touch(block, address, thread))
    convict_of_touch(block, address, thread);
  if (step_over_guard(address, thread,
                      has_watched_count(page_floor(address)) || this_twin.phase == Phase::reading
                          ? steps_for_a_suspect
                          : steps_for_a_freed_block))
    return;
  leave_risky_code();
  const SharedTouch touch = absorb_shared_touch(address);
  if (touch == SharedTouch::copied) return;
  if (touch == SharedTouch::of_a_device || !this_twin.setting) end_at_wall();
  if (thread.instruction() == address) thread.return_from_call();
  convict_of_crash(SIGSEGV);
}

void on_signal_in_twin(int signal, siginfo_t* info, void* context) {
  const int before = errno;
  const Interrupted thread(context);
  if (signal == SIGSYS) {
    if (!absorb_system_call(*info, context)) end_at_wall();
  } else if (signal == SIGSEGV) {
    on_segmentation_fault(*info, thread);
  } else if (signal != SIGTRAP || !end_step(thread, note_count_changes)) {
    leave_risky_code();
    if (!this_twin.setting) end_twin(TwinEnding::stopped);
    convict_of_crash(signal);
  }
  errno = before;
}

}  // namespace

void handle_faults_of_twins() {
  constexpr std::size_t stack_size = std::size_t{1} << 20;
  // The meters' own blocks are no roots, and a large one has pages of its own.
  const stack_t stack{operator new(stack_size), 0, stack_size};
  sigaltstack(&stack, nullptr);
  libc_module = module_around(address_of(sigaltstack));
  sigset_t blocked;
  sigfillset(&blocked);
  struct sigaction action{};
  action.sa_sigaction = on_signal_in_twin;
  action.sa_flags = SA_SIGINFO | SA_ONSTACK | SA_NODEFER;
  for (const int signal : {SIGSEGV, SIGBUS, SIGABRT, SIGILL, SIGFPE, SIGTRAP, SIGSYS}) {
    sigaction(signal, &action, nullptr);
    sigdelset(&blocked, signal);
  }
  for (const int signal : {SIGALRM, SIGCHLD}) std::signal(signal, SIG_DFL);
  sigdelset(&blocked, SIGALRM);
  sigprocmask(SIG_SETMASK, &blocked, nullptr);
}

void convict_of_overrun(const Block& block) {
  open_guarded_pages();
  twin_heap().stop();
  const std::uint32_t call = origin_numbered(block.info->origin).call;
  Sighting sighting = misuse_of(Sight::overrun, block, 0);
  if (call != 0) sighting.function = function_numbered(call).name;
  convict_twin(std::move(sighting));
}

void convict_of_second_free(const Block& block, std::uint32_t first, std::uint32_t second) {
  open_guarded_pages();
  FaultyPlace place{.checked = checked_frame_of(second) - 1};
  Sighting sighting = misuse_of(Sight::freed_twice, block, first);
  Sightings(Circumstances{}).add_stack(sighting, "freed again", second);
  if (second != 0 && !sighting.stacks.empty())
    std::ranges::rotate(sighting.stacks, sighting.stacks.end() - 1);
  convict_at(place, std::move(sighting));
}

}  // namespace lifetime::snapshot
