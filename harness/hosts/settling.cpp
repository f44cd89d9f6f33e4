#include "harness/hosts/settling.hpp"

#include <thread>

#include "harness/meters/process_size.hpp"
#include "harness/meters/recorder.hpp"
#include "harness/meters/tool_link.hpp"

namespace lifetime {

using namespace std::chrono_literals;

Clock::duration patience(bool thorough) {
  return (thorough ? 2000ms : 500ms) * std::max(slowdown_of(current_tool()) / 5, 1);
}

void idle(Host& host, Clock::duration time) {
  const Clock::time_point end = Clock::now() + time;
  while (Clock::now() < end) {
    host.unlocked([&] { std::this_thread::sleep_until(std::min(end, Clock::now() + 10ms)); });
    beat();
  }
}

bool wait_until(Host& host, Clock::duration limit, const std::function<bool()>& done) {
  const Clock::time_point end = Clock::now() + limit;
  for (Clock::duration pause = 50us; !done(); pause = std::min<Clock::duration>(pause * 2, 20ms)) {
    // A thread may have finished its work, and ended, since `done` was asked.
    if (thread_count() == 1 || Clock::now() > end) return done();
    idle(host, pause);
    host.settle();
  }
  return true;
}

}  // namespace lifetime
