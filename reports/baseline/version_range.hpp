#pragma once

#include "harness/model/text.hpp"

namespace lifetime {

/// Whether the numbers that a version begins with meet a range such as ">=2.1, <2.15" or "2.14".
/// An empty range holds every version. Throws InputError for a malformed one.
bool is_in_range(std::string_view version, std::string_view range);

}  // namespace lifetime
