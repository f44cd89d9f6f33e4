// `lifetime-check watch` preloads the meters into each process of the program.

#include <pthread.h>
#include <sys/mman.h>

#include <cstring>

#include "harness/hosts/python/snapshot/snapshot.hpp"
#include "harness/meters/snapshot/redirection.hpp"
#include "harness/subjects/program/python_part.hpp"

namespace lifetime::snapshot {
namespace {

/// Never deleted, since blocks are freed until the very end.
constinit Watcher* own_watcher = nullptr;
constinit Address original_exit_at_once = 0;

void exit_at_once(int status) {
  own_watcher->end();
  std::bit_cast<void (*)(int)>(original_exit_at_once)(status);
}

void start_watching(const WatchJournal& journal, WatchControl& control) {
  constexpr int frames_of_an_origin = 6;
  own_watcher = new Watcher(journal, control);
  follows_all_code = true;
  most_warm_bytes = std::size_t{64} << 20;
  usual_checked_frames = frames_of_an_origin;
  set_host_code({}, 0);
  start_meters();
  own_watcher->begin(false);
  if (!sees_malloc()) {
    current_period = nobodys;
    return own_watcher->note_unchecked(Why::malloc_cannot_be_replaced);
  }
  await_python(*own_watcher, control.python_part.data());
  heap_policy = own_watcher;
  pthread_atfork([] { own_watcher->hold_still(); }, [] { own_watcher->go_on(); },
                 [] { own_watcher->begin(true); });
  std::ignore = std::atexit([] { own_watcher->end(); });
  redirect(std::array{Redirection{"_exit", address_of(exit_at_once), &original_exit_at_once}},
           Sweep::globals);
}

[[gnu::constructor]] void start_if_watched() {
  const char* words = std::getenv(watch_variable);
  const char* colon = words ? std::strchr(words, ':') : nullptr;
  if (!colon) return;
  const int error = errno;
  const WatchJournal journal{colon + 1, std::strtoull(words, nullptr, 10)};
  void* control = mmap(nullptr, watch_control_size, PROT_READ | PROT_WRITE, MAP_SHARED,
                       journal.open().number(), 0);
  try {
    if (control != MAP_FAILED) start_watching(journal, *static_cast<WatchControl*>(control));
  } catch (const std::exception&) {
    ++static_cast<WatchControl*>(control)->failures;
  }
  errno = error;
}

}  // namespace
}  // namespace lifetime::snapshot
