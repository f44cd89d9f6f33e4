#pragma once

#include <array>
#include <set>

#include "harness/model/run.hpp"

namespace lifetime {

/// A set of one target's cases, as lines like "{buffer,arrow}/*/{empty,scalar}".
class CasePatterns {
 public:
  using Cases = std::vector<const CaseResult*>;

  CasePatterns() = default;
  /// Throws InputError.
  explicit CasePatterns(const Strings& lines);

  /// Just these cases.
  static CasePatterns exactly(const Cases& members);
  /// These cases, none of `others`, and any more that make it shorter.
  static CasePatterns separating(const Cases& members, const Cases& others);

  bool matches(const CaseResult& result) const;
  bool empty() const { return patterns_.empty(); }
  Strings lines() const;

  /// Adds those of the cases that it does not match yet, and returns how many they were.
  std::int64_t include(Cases members);

 private:
  /// Paths, lifecycles and tensors; no names stand for all.
  using Pattern = std::array<std::set<std::string>, 3>;

  static CasePatterns joined(std::set<Pattern> patterns);

  std::vector<Pattern> patterns_;
};

}  // namespace lifetime
