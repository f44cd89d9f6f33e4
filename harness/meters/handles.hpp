#pragma once

#include <array>
#include <cstdint>

#include "harness/model/observation.hpp"

namespace lifetime {

/// Something of which the kernel allows a process only so many.
struct HandleKind {
  std::int64_t Sample::* count;
  /// A rise beyond that of any usual pool or cache, and far below the system's limits.
  std::int64_t telling_rise;
  /// Each as "IDENTITY NAME".
  Strings (*list)();
};

extern const std::array<HandleKind, 3> handle_kinds;

/// Allocates nothing. A `quick` count leaves out mappings, and stops at the first free descriptor.
void count_handles(bool quick, Sample& sample);

/// The counts at one moment, to compare later ones with.
class HandleMark {
 public:
  explicit HandleMark(bool quick = true) : quick_(quick) { count_handles(quick, start_); }

  /// The largest rise since, where 1 is a telling one.
  double rise() const;

 private:
  bool quick_;
  Sample start_;
};

/// The name that most of the handles have which are not among `before`. Digits do not count.
std::string commonest_since(const HandleKind& kind, const Strings& before);

}  // namespace lifetime
