#include "harness/run/executor/container.hpp"

#include <algorithm>
#include <cmath>
#include <fstream>
#include <string>

namespace lifetime {
namespace {

namespace fs = std::filesystem;

/// Empty for "max" and -1, which stand for no limit, and where there is no such file.
std::optional<std::int64_t> number_in(const fs::path& file, int skipped = 0) {
  std::ifstream stream(file);
  std::int64_t number = 0;
  for (int place = 0; place <= skipped; ++place) stream >> number;
  return stream && number > 0 ? std::optional(number) : std::nullopt;
}

template <class Number>
void tighten(std::optional<Number>& limit, Number other) {
  limit = std::min(limit.value_or(other), other);
}

void read_group(const fs::path& folder, ContainerLimits& limits) {
  for (const char* name : {"memory.max", "memory.limit_in_bytes"}) {
    if (const auto bytes = number_in(folder / name)) tighten(limits.memory, *bytes);
  }
  for (const auto& [quota, period] :
       {std::pair(number_in(folder / "cpu.max"), number_in(folder / "cpu.max", 1)),
        {number_in(folder / "cpu.cfs_quota_us"), number_in(folder / "cpu.cfs_period_us")}}) {
    if (quota && period)
      tighten(limits.cores, static_cast<double>(*quota) / static_cast<double>(*period));
  }
}

/// The rest is for the command itself, and for what a worker takes before it is stopped.
std::int64_t room_in(const ContainerLimits& limits) {
  return limits.memory.value_or(INT64_MAX) / 5 * 4;
}

}  // namespace

std::int64_t ContainerLimits::memory_for_a_worker(std::int64_t wanted) const {
  return std::min(wanted, room_in(*this));
}

int ContainerLimits::workers(int usable_cores, std::int64_t max_memory) const {
  // Each loads the target, so more would cost memory and save little.
  constexpr std::int64_t most = 8;
  const std::int64_t quota = std::llround(std::ceil(cores.value_or(usable_cores)));
  const auto fitting = std::min<std::int64_t>({usable_cores, quota, room_in(*this) / max_memory});
  return static_cast<int>(std::clamp<std::int64_t>(fitting, 1, most));
}

ContainerLimits container_limits(const fs::path& root) {
  ContainerLimits limits;
  std::ifstream groups(root / "proc/self/cgroup");
  // "ID:CONTROLLERS:PATH". A container may have its own group at the top, whatever the path says.
  for (std::string id, controllers, path;
       getline(groups, id, ':') && getline(groups, controllers, ':') && getline(groups, path);) {
    fs::path folder = root / "sys/fs/cgroup" / controllers;
    read_group(folder, limits);
    for (const fs::path& part : fs::path(path).relative_path()) read_group(folder /= part, limits);
  }
  return limits;
}

std::int64_t kills_for_memory(const fs::path& root) {
  std::ifstream counts(root / "proc/vmstat");
  std::int64_t count = 0;
  for (std::string name; counts >> name >> count;) {
    if (name == "oom_kill") return count;
  }
  return 0;
}

}  // namespace lifetime
