#include "harness/meters/recorder.hpp"

#include <pthread.h>

#include <cstdlib>

#include "harness/meters/signal_stack.hpp"
#include "harness/meters/stack_trace.hpp"
#include "harness/run/wire/protocol.hpp"

namespace lifetime {
namespace {

pthread_t stepping_thread;
bool records_stacks = false;

// Kept out of line, since its frame is large.
[[gnu::noinline]] void unwind_and_record(int job, Record event) noexcept {
  StackText text;
  event.stack = locate_frames(capture_stack(), text);
  record(job, event);
}

}  // namespace

Journal* map_journal() {
  const char* id = std::getenv(journal_variable);
  return new Journal(id ? std::stoi(id) : -1);
}

void start_recording(bool with_stacks) {
  stepping_thread = pthread_self();
  records_stacks = with_stacks;
}

void record(int job, const Record& event) noexcept {
  journal().append(job, event, pthread_equal(pthread_self(), stepping_thread) == 0);
}

void record_with_stack(int job, Record event) noexcept {
  records_stacks&& has_room_to_unwind() ? unwind_and_record(job, event) : record(job, event);
}

}  // namespace lifetime
