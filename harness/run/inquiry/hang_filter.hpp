#pragma once

#include <map>
#include <set>

#include "harness/model/case.hpp"
#include "harness/model/run.hpp"

namespace lifetime {

/// Each hang costs a whole time-out. After a few in one function, cases like those are not run.
class HangFilter {
 public:
  void add(const Case& subject, const CaseResult& result);

  /// Why the case is not to be run, if it is not.
  Reason reason_to_skip(const Case& next) const;

 private:
  struct History {
    int hangs = 0;
    /// What the hung cases have in common.
    Strings common_tags;
    /// The names of tensors and lifecycles, by how their cases ended.
    std::set<std::string> hung;
    std::set<std::string> ended;
  };

  std::map<std::string, History> by_function_;
};

}  // namespace lifetime
