#pragma once

#include "harness/model/run.hpp"

namespace lifetime {

/// What a finding means to somebody who knows the library, and not this tool.
struct Explanation {
  /// Completes "from_dlpack ...".
  std::string_view deed;
  /// The promise that it breaks, and who makes it.
  std::string contract;
  std::string_view mend;
};

Explanation explanation_of(const Finding& finding);

/// The family of its example's path, such as "DLPack".
std::string_view protocol_of(const Finding& finding);

bool is_in_a_check(const Finding& finding);

}  // namespace lifetime
