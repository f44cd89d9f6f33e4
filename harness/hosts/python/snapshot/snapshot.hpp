#pragma once

#include <optional>

#include "harness/hosts/python/snapshot/sightings.hpp"
#include "harness/model/run.hpp"

// What a subject uses: it starts the meters, numbers its periods, and takes snapshots.

namespace lifetime::snapshot {

/// Puts the meters into the running process. Throws CannotCheck if that cannot be done.
void start_meters();

/// For an interpreter that has started after them.
void start_meters_of_objects();

bool sees_malloc();

/// They stay, but only hand out memory until they are started again.
void stop_meters();

/// Whether the interpreter's objects and their counts can be seen.
bool sees_objects();

/// For the blocks and mappings that a scan has found lost.
void mark_as_reported(const std::vector<Address>& lost);

/// Takes the first snapshot, with a planted fault of each kind in `period`, and says which meters
/// have found theirs.
std::vector<MeterState> prove_meters(Period period);

/// What has gone wrong since the last one. Empty if the scan has failed. Unless a period is
/// running, the caller has the GIL and is between two of them.
std::optional<std::vector<PeriodSighting>> take_snapshot(const Circumstances& circumstances);

}  // namespace lifetime::snapshot
