#include "harness/subjects/growth/pacer.hpp"

#include <array>

namespace lifetime {
namespace {

constexpr std::int64_t longest_burst = 500;
constexpr std::int64_t mappings_to_use = 60'000;
/// So the 64 windows of a confirming loop make a telling rise.
constexpr double handle_share = 1.0 / 64;
constexpr double most_handles = 3;

double share_of(std::int64_t room, std::int64_t windows) {
  return std::max(static_cast<double>(room) / 2 / static_cast<double>(windows), 1.0);
}

}  // namespace

Pacer::Pacer(std::int64_t max_memory, std::int64_t windows, bool counts_mappings)
    : max_memory_(max_memory),
      counts_mappings_(counts_mappings),
      mappings_(counts_mappings ? mapping_count() : 0),
      memory_share_(share_of(max_memory - size_.resident_bytes, windows)),
      mapping_share_(share_of(mappings_to_use - mappings_, windows)) {}

bool Pacer::run_window(std::int64_t turns, Clock::duration slice,
                       const std::function<void(std::int64_t)>& iterate) {
  // As parts of a window's share.
  std::array<double, 4> spent{};
  for (std::int64_t left = turns; left > 0 && std::ranges::max(spent) < 1;) {
    const std::int64_t burst = std::min(left, burst_);
    const Clock::time_point start = Clock::now();
    iterate(burst);
    const Clock::duration time = Clock::now() - start;
    busy_ += time;
    left -= burst;
    const double time_cost = std::chrono::duration<double>(time) / slice;
    // A screen's turns are over before anything is worth reading.
    if (!counts_mappings_ && time < std::chrono::milliseconds(1)) {
      spent[0] += time_cost;
      continue;
    }
    const ProcessSize before = std::exchange(size_, process_size());
    const std::int64_t mappings_before = mappings_;
    if (counts_mappings_ && size_.virtual_bytes > before.virtual_bytes) mappings_ = mapping_count();
    if (size_.resident_bytes > max_memory_ / 10 * 9 || mappings_ > mappings_to_use) return false;
    const double handles_before = std::exchange(handles_, handles_at_start_.rise());
    if (handles_ > most_handles) return false;
    const std::array cost{
        time_cost,
        static_cast<double>(size_.resident_bytes - before.resident_bytes) / memory_share_,
        static_cast<double>(mappings_ - mappings_before) / mapping_share_,
        (handles_ - handles_before) / handle_share};
    std::ranges::transform(spent, cost, spent.begin(), std::plus{});
    if (std::ranges::max(cost) < 0.1) burst_ = std::min(2 * burst_, longest_burst);
    if (std::ranges::max(cost) > 0.5) burst_ = std::max<std::int64_t>(burst_ / 2, 1);
  }
  return true;
}

}  // namespace lifetime
