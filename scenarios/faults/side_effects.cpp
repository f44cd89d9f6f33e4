#include "scenarios/faults/side_effects.hpp"

#include <fcntl.h>
#include <sys/mman.h>

#include <atomic>
#include <chrono>
#include <cstdlib>
#include <list>
#include <mutex>
#include <thread>
#include <vector>

namespace lifetime::reference {
namespace {

using namespace std::chrono_literals;

std::atomic<std::int64_t> imports;
std::atomic<std::int64_t> temporaries;
std::mutex lock;

[[gnu::noinline]] void lose_bytes(std::size_t size) {
  // Volatile, or the compiler would drop an allocation that nothing uses.
  static void* volatile lost;
  const std::scoped_lock locked(lock);
  lost = std::malloc(size);
  static_cast<char*>(lost)[0] = 1;
}

void lose_page() {
  static std::atomic<void*> lost;
  lost = mmap(nullptr, 4096, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS | MAP_POPULATE, -1,
              0);
}

void lose_descriptor() {
  static std::atomic<int> lost;
  lost = open("/dev/null", O_RDONLY | O_CLOEXEC);
}

void append_to_log(std::int64_t entry) {
  static std::vector<std::int64_t> log;
  const std::scoped_lock locked(lock);
  log.push_back(entry);
}

void add_to_cache(std::int64_t entry) {
  constexpr std::size_t capacity = 20'000;
  static std::list<std::int64_t> cache;
  const std::scoped_lock locked(lock);
  cache.push_back(entry);
  if (cache.size() > capacity) cache.pop_front();
}

}  // namespace

void after_import(Fault fault) {
  const std::int64_t number = ++imports;
  if (fault == Fault::heap_growth) lose_bytes(96);
  if (fault == Fault::heap_growth_rare && number % 100 == 0) lose_bytes(1);
  if (fault == Fault::heap_growth_vector) append_to_log(number);
  if (fault == Fault::rss_growth) lose_page();
  if (fault == Fault::handle_growth) lose_descriptor();
  if (fault == Fault::bounded_cache) add_to_cache(number);
}

void after_export(Fault fault) {
  if (fault == Fault::heap_growth_export) lose_bytes(96);
}

void leave_temporary(Fault fault) {
  if (fault == Fault::deferred_release) ++temporaries;
}

std::int64_t live_temporaries() { return temporaries; }

void collect_temporaries() { temporaries = 0; }

void run_later(std::function<void()> work) {
  // Never destroyed: its thread runs on while the process ends.
  static auto* const waiting = new std::vector<std::function<void()>>;
  static std::once_flag started;
  std::call_once(started, [] {
    std::thread([] {
      while (true) {
        std::this_thread::sleep_for(10ms);
        std::vector<std::function<void()>> due;
        {
          const std::scoped_lock locked(lock);
          due.swap(*waiting);
        }
        for (const auto& next : due) next();
      }
    }).detach();
  });
  const std::scoped_lock locked(lock);
  waiting->push_back(std::move(work));
}

}  // namespace lifetime::reference
