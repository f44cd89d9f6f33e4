#pragma once

#include "harness/run/executor/settings.hpp"

namespace lifetime {

/// Changes the launch to run under the tool. With none, a plug-in that was built with a sanitizer
/// gets that one, since it cannot load without. Throws CannotCheck if the tool is not installed.
void put_under(Launch& launch, Tool tool);

}  // namespace lifetime
