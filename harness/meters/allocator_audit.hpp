#pragma once

#include "harness/model/reason.hpp"

namespace lifetime {

// Preloading the heap counter does not make every library call it. One that was loaded with
// RTLD_DEEPBIND calls libc directly, and a preloaded allocator has an `operator new` of its own.

/// Looks at whose allocator each library calls that was loaded since the last time. Where that is
/// the one behind the heap counter, the calls are sent through the counter. The rest are recorded.
void record_unseen_allocators();

/// The same, where there is no journal to write to yet.
std::vector<Reason> audit_allocators();

/// The bytes that libc's allocator has handed out and the heap counter has not seen, as through a
/// pointer from `dlsym`. It is exact only up to the allocator's caches, and takes a while.
std::int64_t unmetered_bytes();

}  // namespace lifetime
