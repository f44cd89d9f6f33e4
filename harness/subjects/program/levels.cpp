#include "harness/subjects/program/levels.hpp"

#include <dirent.h>
#include <fcntl.h>
#include <sys/syscall.h>

#include <mutex>

#include "harness/meters/process_size.hpp"
#include "harness/run/wire/channel.hpp"

namespace lifetime::snapshot {
namespace {

constexpr int periods_in_a_window = 5;
constexpr int several_periods = 4;

std::int64_t open_descriptors() {
  const Descriptor folder(open("/proc/self/fd", O_RDONLY | O_DIRECTORY | O_CLOEXEC));
  alignas(dirent64) std::array<char, 2048> entries;
  // Without ".", ".." and that of the folder.
  std::int64_t count = -3;
  for (ssize_t size = 0;
       (size = syscall(SYS_getdents64, folder.number(), entries.data(), entries.size())) > 0;) {
    for (ssize_t place = 0; place < size;
         place += at<dirent64>(address_of(&entries[place])).d_reclen)
      ++count;
  }
  return std::max<std::int64_t>(count, 0);
}

}  // namespace

void Levels::begin_at(Period first) {
  first_period_ = first;
  std::fill_n(origins_.begin(), last_origin() + 1, Level{});
  histories_.clear();
  censuses_ = 0;
  steady_rise_ = 0;
}

Census Levels::take_census() {
  const ProcessSize size = process_size();
  Census census{.resident_bytes = size.resident_bytes,
                .shared_bytes = size.shared_bytes,
                .descriptors = open_descriptors(),
                .threads = thread_count()};
  histories_.resize(last_origin() + 1);
  std::vector<std::int64_t> lowest(histories_.size());
  {
    const std::scoped_lock locked(heap_lock);
    for (std::size_t origin = 1; origin < lowest.size(); ++origin)
      lowest[origin] = origins_[origin].take_lowest();
    census.heap_bytes = heap_.take_lowest();
    census.resident_bytes -= std::min<std::int64_t>(static_cast<std::int64_t>(warm_bytes()),
                                                    census.resident_bytes - census.shared_bytes);
    census.gap_bytes = -small_bytes_;
    for (std::uint32_t size_class = 0; slot_size(size_class) < least_returned; ++size_class)
      census.gap_bytes +=
          static_cast<std::int64_t>(size_classes[size_class].slots * slot_size(size_class));
  }
  // Handles take the place of the blocks that have no origin, and each counts as a page.
  lowest[0] = (census.descriptors + census.threads) * 4096;
  for (std::uint32_t origin = 0; origin < lowest.size(); ++origin) {
    History& history = histories_[origin];
    history.windows[0] = censuses_ % periods_in_a_window == 0
                             ? lowest[origin]
                             : std::min(history.windows[0], lowest[origin]);
    if (lowest[origin] > history.record) {
      history.record = lowest[origin];
      history.last_rise = censuses_;
      ++history.rises;
    }
    constexpr std::int64_t least_change = 256;
    if (origin != 0 && std::abs(lowest[origin] - history.reported) > least_change)
      census.origins.emplace_back(origin, history.reported = lowest[origin]);
  }
  if (++censuses_ % periods_in_a_window == 0) end_window();
  return census;
}

bool Levels::has_new_rise(std::int64_t recent) const {
  return std::ranges::any_of(histories_, [&](const History& one) {
    return one.rises >= several_periods && one.last_rise >= recent && !one.is_marked;
  });
}

void Levels::mark_rises() {
  for (History& history : histories_) history.is_marked = history.rises > 1;
}

void Levels::end_window() {
  steady_rise_ = 0;
  for (History& history : histories_) {
    auto& levels = history.windows;
    if (levels[0] > levels[1] && levels[1] > levels[2] && levels[2] > levels[3])
      steady_rise_ += levels[0] - levels[3];
    levels = {levels[0], levels[0], levels[1], levels[2]};
  }
}

}  // namespace lifetime::snapshot
