#pragma once

#include "harness/hosts/python/object.hpp"

namespace lifetime::python {

/// Shows the arrays that `calls.arrays_in` finds, and notes those that cannot be seen.
void visit_arrays_in(const Object& calls, Handle result, const std::string& name,
                     const ArrayVisitor& visit);

/// Searches tuples, lists and dicts, and trusts none of their items. It relies on the pattern that
/// Python's debug hooks write over freed objects.
std::string find_freed_object(Handle result, const std::string& name, std::size_t header_size);

}  // namespace lifetime::python
