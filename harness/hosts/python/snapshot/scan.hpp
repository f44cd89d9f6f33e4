#pragma once

#include <functional>

#include "harness/hosts/python/snapshot/count_log.hpp"
#include "harness/hosts/python/snapshot/sightings.hpp"

namespace lifetime::snapshot {

struct ScanResult {
  std::vector<PeriodSighting> sightings;
  /// The blocks and mappings that are lost, and must not be reported again.
  std::vector<Address> lost;
  /// Free slots that stale words point to.
  std::vector<Address> stale_targets;
};

/// Looks at who points to what. It is for a fork, since it destroys what would mislead it.
/// `keep` gets the balances of all objects, by address and a few at a time.
ScanResult scan(const Circumstances& circumstances, bool sees_objects, Address stack_in_use,
                const std::function<void(std::span<const Balance>)>& keep);

}  // namespace lifetime::snapshot
