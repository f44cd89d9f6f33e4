#pragma once

#include "harness/subjects/program/watcher.hpp"

namespace lifetime::snapshot {

/// If the program is a Python interpreter, that gets its meters as soon as it has started. `file`
/// is python/watching.py.
void await_python(Watcher& watcher, const char* file);

}  // namespace lifetime::snapshot
