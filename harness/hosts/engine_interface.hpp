#pragma once

// What the engine's shared library exports to workers. Each `serve` function returns only in a
// process that has to shut its host down in the usual way.

#pragma GCC visibility push(default)
extern "C" {

/// Call it first, before the target loads.
void lifetime_check_prepare() noexcept;

void lifetime_check_serve_native(const char* plugin, const char* argument) noexcept;

/// `bridge` is the PyObject* of a lifetime_check._bridge.Bridge.
void lifetime_check_serve_python(void* bridge) noexcept;

/// Tells the runner why the target did not load, and ends the process.
void lifetime_check_fail(const char* reason) noexcept;

}  // extern "C"
#pragma GCC visibility pop
