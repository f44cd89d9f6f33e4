#pragma once

#include <cstdint>

#include "harness/model/names.hpp"

namespace lifetime {

enum class Meter : std::uint8_t { ledger, guard_pages, heap, size, handles };

/// As reports and baselines have them.
inline const Strings& names_of(Meter) {
  static const Strings names{"ledger", "guard pages", "heap", "RSS", "handles"};
  return names;
}

}  // namespace lifetime
