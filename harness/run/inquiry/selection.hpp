#pragma once

#include <map>

#include "harness/model/run.hpp"

namespace lifetime {

/// Selects cases by --filter, and remembers what that has left with nothing.
class Selection {
 public:
  explicit Selection(Strings patterns) : patterns_(std::move(patterns)) {}

  /// For each of the target's cases, whether it is selected.
  std::vector<bool> select(const std::string& target, const Strings& ids);

  std::vector<Unmatched> idle_patterns() const;
  std::vector<Unmatched> idle_targets() const { return idle_targets_; }

 private:
  /// Lower is nearer.
  using Distance = std::pair<bool, std::size_t>;

  Strings patterns_;
  Strings matched_;
  std::map<std::string, std::pair<Distance, Unmatched>> nearest_;
  std::vector<Unmatched> idle_targets_;
};

}  // namespace lifetime
