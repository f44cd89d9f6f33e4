#pragma once

#include <cstdint>
#include <functional>

#include "scenarios/faults/fault.hpp"

// What the planted faults do beside handling tensors.

namespace lifetime::reference {

/// Loses or caches memory, or leaves a temporary behind, if the fault does so at every import.
void after_import(Fault fault);
void after_export(Fault fault);
void leave_temporary(Fault fault);

std::int64_t live_temporaries();
void collect_temporaries();

/// Runs `work` some milliseconds from now, on another thread.
void run_later(std::function<void()> work);

}  // namespace lifetime::reference
