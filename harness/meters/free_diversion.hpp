#pragma once

#include "harness/meters/ledger.hpp"

// Lets free() itself be a blob's deleter.

namespace lifetime {

/// It needs the heap counter.
bool can_divert_free();

/// From now on, freeing the blob's data pointer releases the blob.
void release_on_free(Blob& blob);

/// Before the harness itself releases such a blob.
void stop_release_on_free(const Blob& blob);

}  // namespace lifetime
