#pragma once

#include <memory>

#include "harness/meters/stack_source.hpp"

namespace lifetime::python {

/// Gives Python's frames in place of the interpreter's own, on the thread that calls `follow`.
std::unique_ptr<StackSource> python_stacks();

}  // namespace lifetime::python
