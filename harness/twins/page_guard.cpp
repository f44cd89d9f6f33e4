#include "harness/twins/page_guard.hpp"

#include <sys/mman.h>

#include "harness/meters/snapshot/memory_map.hpp"
#include "harness/meters/snapshot/tracked_heap.hpp"
#include "harness/twins/report.hpp"

namespace lifetime::snapshot {
namespace {

struct GuardedPages {
  Range pages;
  int steps = 0;
};

constinit FixedList<GuardedPages, 8192> guarded;

struct Step {
  Address instruction = 0;
  /// One instruction may use several.
  FixedList<Address, 4> pages;
};

[[gnu::tls_model("initial-exec")]] constinit thread_local Step running_step;

GuardedPages* guard_around(Address address) {
  const auto found = std::ranges::find_if(
      guarded.all(), [&](const GuardedPages& one) { return one.pages.holds(address); });
  return found == guarded.all().end() ? nullptr : &*found;
}

}  // namespace

bool guard_pages_of(Range range) {
  const Range pages{page_floor(range.start), page_ceiling(range.end)};
  const bool is_known = pages.end - pages.start == page_size && guard_around(pages.start);
  return (is_known || guarded.add({pages})) && protect(pages, PROT_NONE);
}

void open_guarded_pages() {
  std::ranges::sort(guarded.all(), {}, [](const GuardedPages& one) { return one.pages.start; });
  // One call for many is far cheaper, and the pages of such slots are all in use.
  const auto has_small_slot = [](Address page) {
    const Block block = block_at(page);
    return block && block.size_class != foreign_class && room_of(block) <= page_size;
  };
  Range run;
  for (const GuardedPages& one : guarded.all()) {
    if (has_small_slot(run.start) && has_small_slot(one.pages.start) &&
        size_class_at(run.start) == size_class_at(one.pages.start)) {
      run.end = std::max(run.end, one.pages.end);
      continue;
    }
    if (run.end != 0) protect(run, PROT_READ | PROT_WRITE);
    run = one.pages;
  }
  if (run.end != 0) protect(run, PROT_READ | PROT_WRITE);
  guarded.clear();
}

bool step_over_guard(Address address, const Interrupted& thread, int most_steps) {
  GuardedPages* guard = guard_around(address);
  const Address page = page_floor(address);
  if (!guard || !protect({page, page + page_size}, PROT_READ | PROT_WRITE)) return false;
  if (++guard->steps < most_steps && running_step.pages.add(page)) {
    running_step.instruction = thread.instruction();
    thread.set_stepping(true);
  }
  return true;
}

bool end_step(const Interrupted& thread, void (*on_step)(Address, Address)) {
  const Step step = std::exchange(running_step, {});
  thread.set_stepping(false);
  for (const Address page : step.pages.all()) on_step(step.instruction, page);
  for (const Address page : step.pages.all()) protect({page, page + page_size}, PROT_NONE);
  return step.instruction != 0;
}

}  // namespace lifetime::snapshot
