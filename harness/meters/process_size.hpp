#pragma once

#include <sys/types.h>

#include <cstdint>

namespace lifetime {

struct ProcessSize {
  std::int64_t resident_bytes = 0;
  std::int64_t virtual_bytes = 0;
  /// The resident part that belongs to files, or is shared.
  std::int64_t shared_bytes = 0;
};

/// Zeros if the process has gone. Allocates nothing, so it does not move the heap meter.
ProcessSize process_size(pid_t process = 0);

int thread_count();

enum class Mappings : std::uint8_t { all, of_files };

/// The kernel allows a process about 65,000, however small they are.
std::int64_t mapping_count(Mappings which = Mappings::all);

}  // namespace lifetime
