#pragma once

#include "reports/outcome.hpp"

namespace lifetime {

/// Reads the command line, and performs the command that it names.
ExitStatus dispatch(int argc, char** argv);

}  // namespace lifetime
