#pragma once

#include <unordered_set>

#include "harness/hosts/python/snapshot/count_log.hpp"
#include "harness/hosts/python/snapshot/sightings.hpp"

namespace lifetime::snapshot {

/// Adds the surplus and stolen references since the last snapshot, and returns the objects that
/// have any, from before too.
/// The balances are sorted by address. `lost` has the objects that nothing points to, with the
/// bytes that each keeps.
std::unordered_set<Address> find_miscounts(const std::vector<const Balance*>& balances,
                                           const std::unordered_map<Address, std::int64_t>& lost,
                                           Sightings& sightings);

/// For an object that was used after its release: adds the theft that has freed it too early, if
/// a call was seen to commit one.
bool explain_by_theft(Range block, std::uint32_t generation, Sightings& sightings);

}  // namespace lifetime::snapshot
