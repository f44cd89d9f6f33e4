#pragma once

#include "harness/subjects/suite/suite_observer.hpp"

namespace lifetime::snapshot {

/// If the process crashes, exits or is terminated, the observer still writes what it has. Then
/// `judge`, unless it is -1, is told so and waited for, and the process ends as it would have.
void watch_for_end(SuiteObserver& observer, int judge);
void stop_watching_for_end();

}  // namespace lifetime::snapshot
