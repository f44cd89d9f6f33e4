#pragma once

#include "harness/model/sighting.hpp"
#include "harness/run/wire/json_support.hpp"

namespace lifetime {

NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE(Stack, title, frames)
NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE(Sighting, kind, link, function, count, bytes, object, stacks,
                                   provocation, when, rank, script)

}  // namespace lifetime
