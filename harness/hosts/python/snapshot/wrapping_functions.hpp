#pragma once

#include "harness/hosts/python/python_api.hpp"

namespace lifetime::snapshot {

/// Those by which `extensions.py` has types and members wrapped. False with an exception set.
bool add_wrapping_functions(PyObject* module);

}  // namespace lifetime::snapshot
