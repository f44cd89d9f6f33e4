#pragma once

#include <vector>

#include "harness/run/wire/channel.hpp"
#include "harness/twins/report.hpp"

// A snapshot takes ten times as long as a twin, and most twins are clean. So a twin first compares
// the few pages that it has changed with those of its parent, and looks for anything odd in them.

namespace lifetime::snapshot {

/// Made in the parent, which must then leave the program's memory as it is.
class MemoryBefore {
 public:
  /// Words on the caller's stack do not count.
  MemoryBefore();

  bool read(Address start, void* copy, std::size_t size) const;
  /// The program's writable memory, in order.
  const std::vector<Range>& regions() const { return regions_; }
  bool holds(Address address) const;
  bool is_in_library(Address address) const;

 private:
  Descriptor memory_;
  std::vector<Range> regions_;
  std::vector<Range> libraries_;
};

/// In a twin whose heap is stopped.
Suspects suspects_since(const MemoryBefore& before);

}  // namespace lifetime::snapshot
