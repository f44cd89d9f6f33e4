#pragma once

#include "harness/twins/twin.hpp"

namespace lifetime::snapshot {

/// The life of a twin that repeats the call, to see what one call cannot show: a native container
/// that only grows, a private pool, a descriptor or a thread for each call.
[[noreturn]] void repeat_call(const TwinSetting& setting);

}  // namespace lifetime::snapshot
