#pragma once

#include "harness/hosts/python/snapshot/count_log.hpp"
#include "harness/hosts/python/snapshot/sightings.hpp"

namespace lifetime::snapshot {

struct ScanResult {
  std::vector<PeriodSighting> sightings;
  /// By address.
  std::vector<Balance> balances;
  /// The blocks and mappings that are lost, and must not be reported again.
  std::vector<Address> lost;
  /// Free slots that stale words point to.
  std::vector<Address> stale_targets;
};

/// Looks at who points to what. It is for a fork, since it destroys what would mislead it.
ScanResult scan(const Circumstances& circumstances, bool sees_objects, Address stack_in_use);

}  // namespace lifetime::snapshot
