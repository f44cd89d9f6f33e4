#include "harness/subjects/program/watcher.hpp"

#include <fcntl.h>
#include <sys/file.h>
#include <sys/stat.h>
#include <sys/wait.h>

#include <filesystem>
#include <mutex>

#include "harness/hosts/python/snapshot/border.hpp"
#include "harness/hosts/python/snapshot/cpython.hpp"
#include "harness/meters/process_size.hpp"
#include "harness/meters/snapshot/fork.hpp"
#include "harness/meters/snapshot/quarantine.hpp"
#include "harness/subjects/program/portions.hpp"

namespace lifetime::snapshot {
namespace {

/// A period is at least this part of all before it, so their number grows with the logarithm of
/// time.
constexpr std::int64_t period_share = 32;

/// About how many beats a snapshot takes.
std::int64_t cost_of_snapshot() {
  constexpr std::int64_t slots_in_a_beat = 4000;
  std::int64_t slots = 0;
  for (const SizeClass& size_class : size_classes) slots += size_class.slots;
  return slots / slots_in_a_beat;
}

void append(const Descriptor& journal, const std::string& line) {
  // One write is one line, whatever other processes append meanwhile.
  std::ignore = ::write(journal.number(), line.data(), line.size());
}

/// The program may count on closing a pipe or a socket, and is to have the cores and the memory.
void stand_back(int kept) {
  std::vector<int> numbers;
  std::error_code ignored;
  for (const auto& entry : std::filesystem::directory_iterator("/proc/self/fd", ignored))
    numbers.push_back(std::stoi(entry.path().filename()));
  for (const int number : numbers) {
    if (number != kept) close(number);
  }
  constexpr int low_priority = 10;
  std::ignore = nice(low_priority);
  const Descriptor score(open("/proc/self/oom_score_adj", O_WRONLY));
  std::ignore = ::write(score.number(), "1000", 4);
}

}  // namespace

Descriptor WatchJournal::open() const {
  struct stat status{};
  if (stat(path.c_str(), &status) != 0 || status.st_ino != inode) return {};
  return Descriptor(::open(path.c_str(), O_RDWR | O_APPEND | O_CLOEXEC));
}

void Watcher::write(const std::string& line) const {
  if (const Descriptor journal = journal_.open()) return append(journal, line);
  ++control_.failures;
}

void Watcher::note_unchecked(Why why) {
  write(encode({.process = process_.number, .unchecked = {{why}}}));
}

std::string Watcher::last_line(bool begins_snapshot) const {
  return encode({.process = process_.number,
                 .id = process_.id,
                 .is_fork = process_.is_fork,
                 .begins_snapshot = begins_snapshot,
                 .has_ended = true});
}

void Watcher::begin(bool is_fork) {
  const auto first = static_cast<Period>(process_.first_period + process_.period_ends.size() + 1);
  process_ = {.id = getpid(),
              .number = ++control_.processes,
              .is_fork = is_fork,
              .first_period = first,
              .requests = control_.requests};
  levels_.begin_at(first);
  busy_.unlock();
  // Most forks only go on to start another program.
  if (!is_fork) {
    write(encode({.process = process_.number, .id = process_.id}));
    process_.quiet_end = last_line(false);
  }
  is_observing = true;
  current_period = first;
}

bool Watcher::refuses(std::uint32_t origin) {
  if (until_started) until_started();
  if (origin == 0 ||
      control_.beat.load(std::memory_order_relaxed) == beat_.load(std::memory_order_relaxed) ||
      !busy_.try_lock())
    return false;
  const int error = errno;
  ++this_thread.excused;
  beat_ = control_.beat.load();
  try {
    on_beat();
  } catch (const std::bad_alloc&) {
    ++control_.failures;
  }
  --this_thread.excused;
  errno = error;
  busy_.unlock();
  return false;
}

[[gnu::flatten]] bool Watcher::takes_freed(const Block& block, Address) {
  const std::scoped_lock locked(heap_lock);
  if (!block.info->is_allocated()) return false;
  levels_.count(block, -1);
  recycle(block);
  return true;
}

void Watcher::on_beat() {
  const std::int64_t last_end = process_.period_ends.empty() ? 0 : process_.period_ends.back();
  const bool is_over = ++process_.activity > last_end + last_end / period_share;
  const bool is_due = is_snapshot_due();
  // A child of vfork has this memory too.
  if (!(is_over || is_due) || current_period == nobodys || getpid() != process_.id) return;
  WatchEntry entry = end_period();
  entry.begins_snapshot = is_due;
  write(encode(entry));
  if (process_.quiet_end.empty()) process_.quiet_end = last_line(false);
  if (is_due) start_snapshot(false);
}

WatchEntry Watcher::end_period() {
  WatchEntry entry{.process = process_.number,
                   .id = process_.id,
                   .is_fork = process_.is_fork,
                   .census = levels_.take_census()};
  entry.census->milliseconds = control_.milliseconds;
  entry.census->activity = process_.activity;
  if (last_origin() + 1 == most_origins) entry.unchecked.push_back({Why::too_many_origins});
  process_.period_ends.push_back(process_.activity);
  current_period = static_cast<Period>(process_.first_period + process_.period_ends.size());
  take_called_functions();
  // A fork warms up as its parent has, and each would pay for a snapshot of all that memory.
  const std::int64_t least_rise = process_.is_fork ? 128 << 10 : 16 << 10;
  process_.has_shown_growth = levels_.steady_rise() >= least_rise;
  return entry;
}

bool Watcher::is_snapshot_due() {
  if (process_.scan > 0 && waitpid(process_.scan, nullptr, __WCLONE | WNOHANG) == 0) return false;
  process_.scan = 0;
  if (process_.requests != control_.requests) return true;
  if (!process_.has_shown_growth) return false;
  // Its last is never much older than half its work, and takes no more time than that has.
  const std::int64_t due =
      std::max(process_.last_scan * 7 / 4, process_.last_scan + cost_of_snapshot());
  // With the GIL, the objects are whole and have their names.
  const bool is_late = process_.activity > due + 16;
  return process_.activity >= due && (!cpython.is_loaded() || PyGILState_Check() != 0 || is_late);
}

std::size_t Watcher::periods_in_first_half() const {
  return std::ranges::lower_bound(process_.period_ends, process_.activity / 2) -
         process_.period_ends.begin();
}

/// The user waits for it, so a large process takes it only if it can show something new.
bool Watcher::wants_last_snapshot() const {
  constexpr std::int64_t unnoticed_beats = 40;
  if (!misuses().empty()) return true;
  if (process_.is_fork && !process_.has_shown_growth) return false;
  return cost_of_snapshot() < unnoticed_beats ||
         levels_.has_new_rise(static_cast<std::int64_t>(periods_in_first_half())) ||
         (process_.has_shown_growth && 2 * process_.last_scan < process_.activity);
}

void Watcher::start_snapshot(bool is_last) {
  // A caller may have the only pointer to a block in a register.
  __builtin_unwind_init();
  process_.requests = control_.requests;
  const Descriptor journal = journal_.open();
  // The command waits until nobody has this lock.
  if (!journal || flock(journal.number(), LOCK_SH) != 0) {
    ++control_.failures;
    return;
  }
  const struct {
    Watcher& watcher;
    const Descriptor& journal;
    bool is_last;
    bool has_other_threads;
  } order{*this, journal, is_last, thread_count() > 1};
  process_.scan = start_in_fork([&order] {
    order.watcher.take_snapshot_in_fork(order.journal, order.is_last, order.has_other_threads);
  });
  if (process_.scan < 0) ++control_.failures;
  process_.last_scan = process_.activity;
  levels_.mark_rises();
}

void Watcher::take_snapshot_in_fork(const Descriptor& journal, bool is_last,
                                    bool has_other_threads) {
  heap_policy = nullptr;
  const std::vector<Resource> resources = open_resources();
  stand_back(journal.number());
  if (is_last) append(journal, last_line(true));
  const auto first_young = static_cast<Period>(process_.first_period + periods_in_first_half());
  const ProgramSnapshot snapshot{process_.period_ends.size(), is_last, has_other_threads,
                                 find_portions(process_.first_period, first_young, resources)};
  append(journal, encode({.process = process_.number, .snapshot = snapshot}));
  flock(journal.number(), LOCK_UN);
}

bool Watcher::hold_still() {
  // A signal handler may have interrupted the thread that has the lock.
  for (int tries = 0; tries < 1000; ++tries) {
    if (busy_.try_lock()) return true;
    usleep(1000);
  }
  return false;
}

void Watcher::go_on() { busy_.unlock(); }

void Watcher::end() {
  if (getpid() != process_.id || current_period.exchange(nobodys) == nobodys) return;
  // Another thread may be ending a period, and would begin the next.
  const bool is_still = hold_still();
  current_period = nobodys;
  const bool has_worked = !process_.is_fork || !process_.period_ends.empty();
  if (has_worked && (!is_still || wants_last_snapshot())) {
    start_snapshot(true);
  } else if (has_worked) {
    write(process_.quiet_end);
  }
  go_on();
}

}  // namespace lifetime::snapshot
