#pragma once

#include "harness/hosts/python/object.hpp"

// DLPack capsules, for every path that passes one.

namespace lifetime::python {

/// Lends a blob in a capsule whose destructor releases it, unless a consumer has renamed it.
Object lend_capsule(Lender& lender, bool versioned, int traits = 0);

/// The same for a source's `__dlpack__`. `request` has the bits that lifetime_check._sources sets.
Object lend_on_request(Lender& lender, PyObject* request, Manner manner, bool offers_versioned);

/// After an import succeeded: records whether it renamed the capsule, and says so.
bool note_renaming(const Object& capsule);

/// Records it if a used capsule was imported again; a null result stands for the refusal.
void note_second_import(const Object& second_import);

/// Takes a capsule that a target returned, as a correct consumer does; or, if `manner` says so,
/// leaves the struct to the capsule's destructor. A null capsule stands for an exception.
Exported take_capsule(Object capsule, Manner manner);

bool is_versioned_capsule(const Object& capsule);

}  // namespace lifetime::python
