#pragma once

#include "harness/subjects/interpreter.hpp"

namespace lifetime {

// A target's caches and scratch buffers keep old values and shapes until they are used again.

/// Has the target make and export a tensor like `other`, and make several like `same`. Returns
/// whether it gave one of them the memory at `exported`, which is then no longer the export's.
/// The values may well be the same, and the harness never writes into a target's memory.
bool churn(const Script& script, const Tensor& same, const Tensor& other, const void* exported);

}  // namespace lifetime
