#pragma once

#include "harness/model/case.hpp"
#include "harness/model/clause.hpp"

namespace lifetime {

/// The breach, or a warning in its place: for an export that dangles in that step because the
/// caller has closed its tensor, where the library documents that this ends the export.
Breach as_documented(const Case& judged, Breach breach, int step);

}  // namespace lifetime
