#pragma once

#include "harness/hosts/python/python_api.hpp"

namespace lifetime::snapshot {

/// From now on, what an extension allocates while it is imported is nobody's, and `on_import` is
/// then called with the module. `importer` is the module `_imp`.
void watch_imports(PyObject* importer, PyObject* on_import);

}  // namespace lifetime::snapshot
