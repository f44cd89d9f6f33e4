#pragma once

#include <cstdint>

namespace lifetime {

enum class PeriodEnd : std::uint8_t {
  level,
  counts_moved,
  /// A call looks to have miscounted, or has freed a block twice. The first is said only a few
  /// times for a function, until `suspect_anew`.
  suspect,
};

/// What a worker's engine calls in the library of a snapshot's meters. The two have a C++ runtime
/// each, so none of these throws.
struct WorkerMeters {
  /// For a process without an interpreter, whose host is the library that has `host_code`.
  void (*start_without_python)(int journal, const void* host_code);
  /// What happens from here to `end_period` is put down to the token. Watching it `closely` tells
  /// which call has moved the count of a module, a type or the like, and takes much longer.
  std::int64_t (*begin_period)(bool closely);
  PeriodEnd (*end_period)();
  void (*suspect_anew)();
  /// Ties every move of a count to the last period; that takes a while in a large process.
  void (*count_all)();
  void (*take_snapshot)();
  /// It is called every few milliseconds while the process waits for twins.
  void (*while_waiting)(void (*)());
  /// Why one of them has failed, or null.
  const char* (*failure)();
};

inline constexpr const char* worker_meters_symbol = "lifetime_check_worker_meters";

}  // namespace lifetime
