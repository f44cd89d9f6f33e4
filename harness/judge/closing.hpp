#pragma once

#include "harness/model/case.hpp"
#include "harness/model/clause.hpp"

namespace lifetime {

/// The detail, or a warning in its place: for an export that dangles in that step because the
/// caller has closed its tensor, where the library documents that this ends the export.
ViolationDetail as_documented(const Case& judged, ViolationDetail detail, int step);

}  // namespace lifetime
