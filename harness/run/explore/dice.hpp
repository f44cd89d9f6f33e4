#pragma once

#include <random>

#include "harness/model/text.hpp"

namespace lifetime {

/// The standard's distributions differ between libraries, and a seed must mean one thing.
class Dice {
 public:
  Dice(std::uint64_t seed, std::int64_t stream)
      : engine_(stable_hash(text("{} {}", seed, stream))) {}

  int below(std::size_t limit) { return static_cast<int>(engine_() % limit); }
  bool one_in(int times) { return below(times) == 0; }

  template <class Items>
  auto pick(const Items& items) {
    return items[below(items.size())];
  }

 private:
  std::mt19937_64 engine_;
};

}  // namespace lifetime
