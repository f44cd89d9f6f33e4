#pragma once

#include <vector>

#include "harness/meters/snapshot/observed.hpp"

// The mappings, file descriptors and threads that checked code has made.

namespace lifetime::snapshot {

struct Resource {
  enum class Kind : std::uint8_t { mapping, descriptor, thread };

  Kind kind = Kind::mapping;
  std::uint32_t origin = 0;
  Period period = nobodys;
  /// Of a mapping.
  Range pages;
};

bool watch_resources();

/// Those that still exist; mappings first, in order. The caller has `records_lock`, or is a fork.
std::vector<Resource> open_resources();

/// So that a lost mapping is reported once.
void forget_mapping(Address start);

}  // namespace lifetime::snapshot
