#pragma once

#include <dlfcn.h>

#include <functional>
#include <optional>
#include <span>

#include "harness/meters/heap_counter.hpp"
#include "harness/model/tool.hpp"

// The worker's end of a sanitizer or Valgrind. Without one, none of this does anything.

namespace lifetime {

Tool current_tool();

/// A function of the sanitizer's runtime, which only a worker under one has loaded.
template <class Signature>
Signature* runtime_function(const char* name) {
  void* function = dlsym(RTLD_DEFAULT, name);
  if (!function)
    throw CannotCheck(text("the sanitizer's runtime has no {}; use a newer one", name));
  return reinterpret_cast<Signature*>(function);
}

/// Keeps what is allocated from now on out of leak checks. Call it before the target loads.
void prepare_tool();

/// Directs the tool's reports to the runner. Call it in the process that runs a batch.
void connect_tool();

/// Says what the tool's next reports belong to.
void mark_tool_log(int job, int step, ToolPhase phase = ToolPhase::steps);

/// Valgrind goes on after an error, and then keeps quiet about others like it.
bool tool_has_reported();

/// Has the tool report the blocks that `work` loses.
void check_leaks(int job, const std::function<void()>& work);

/// Makes the tool report any touch of these bytes.
void forbid_access(std::span<const std::byte> bytes);

/// Whether AddressSanitizer holds the address as freed.
bool tool_knows_freed(const void* address);

/// The live heap, where AddressSanitizer's allocator has taken the heap counter's place.
std::optional<HeapTotals> tool_heap_totals();

/// Whether a loaded library was built with the sanitizer.
bool has_instrumented_code();

}  // namespace lifetime
