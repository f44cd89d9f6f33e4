#pragma once

#include "harness/model/evidence.hpp"

namespace lifetime {

// Every severity is set here, starting from the row of the clause.

/// Lowers an error to a warning where the input or the call excuses it.
void excuse(Violation& violation, const Trial& trial);

/// What the confirming runs of one cause come to: one that repeated outweighs any that did not.
Confirmation combined(Confirmation one, Confirmation other);

/// The severity of a cause once it has been run again.
Severity severity_after(Confirmation confirmation, Rule rule, Severity before);

}  // namespace lifetime
