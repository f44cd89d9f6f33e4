#pragma once

#include "harness/hosts/python/object.hpp"

namespace lifetime::python {

/// Watches a tensor that the harness has just been given, and the object that owns its memory, if
/// the adapter names one. The watch holds no reference that could keep either alive.
std::unique_ptr<OwnerWatch> watch_references(Handle tensor, const Object& owner,
                                             const Object& bridge);

}  // namespace lifetime::python
