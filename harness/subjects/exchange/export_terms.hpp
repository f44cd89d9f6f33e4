#pragma once

#include "harness/hosts/paths/layout.hpp"
#include "harness/model/verb.hpp"

namespace lifetime {

/// What is known of an export's memory, beside its layout.
enum class Sharing : std::uint8_t { unknown, shared, separate };

/// Records where a sound export is not what was asked for, or what it says it is.
void check_terms(const Layout& layout, Manner manner, Sharing sharing);

}  // namespace lifetime
