#pragma once

#include <filesystem>
#include <optional>

// What the kernel lets this process and its workers have. `root` stands for "/".

namespace lifetime {

struct ContainerLimits {
  std::optional<std::int64_t> memory;
  std::optional<double> cores;

  std::int64_t memory_for_a_worker(std::int64_t wanted) const;
  /// How many can run at once, each up to that size.
  int workers(int usable_cores, std::int64_t max_memory) const;
};

/// The tightest of the process's control groups and those above them, in either version.
ContainerLimits container_limits(const std::filesystem::path& root = "/");

/// How many processes the kernel has killed for lack of memory, in any group.
std::int64_t kills_for_memory(const std::filesystem::path& root = "/");

}  // namespace lifetime
