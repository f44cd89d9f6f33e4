#pragma once

#include "harness/hosts/python/object.hpp"

namespace lifetime::python {

/// Gives a new reference, or throws CannotCheck to have a BufferError raised.
using LendFunction = Object (*)(Lender& lender, PyObject* request, Manner manner);

/// The native half of an object that a target asks for blobs: a callable of one argument. It has
/// an entry in the ledger, which is released when the callable dies with its source object.
Object make_lend_callable(Lender& lender, LendFunction lend, Manner manner);

}  // namespace lifetime::python
