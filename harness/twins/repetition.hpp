#pragma once

#include "harness/twins/twin.hpp"

namespace lifetime::snapshot {

/// The life of a twin that repeats the call, to see what one call cannot show: a native container
/// that only grows, a private pool, a descriptor or a thread for each call.
[[noreturn]] void repeat_call(const TwinSetting& setting);

/// The life of a twin that calls another function after each call, or with -1 none. It is
/// convicted if `kind` still piles up, and finishes if it does not.
[[noreturn]] void alternate_call(const TwinSetting& setting, Sight kind, int other);

int lowest_free_descriptor();

/// What has made the most of what piles up.
std::uint32_t likeliest_origin(Sight kind);

}  // namespace lifetime::snapshot
