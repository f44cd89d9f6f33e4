#pragma once

#include <map>

#include "harness/judge/trigger.hpp"
#include "harness/model/run.hpp"

namespace lifetime {

/// Looks up what a run says of each case's tensor and lifecycle.
class Scenarios {
 public:
  explicit Scenarios(const Run& run);

  /// Orders cases so that the one that is simplest to reproduce comes first.
  auto size_of(const CaseResult& result) const {
    return std::tie(lifecycles_.at(result.lifecycle)->weight, tensors_.at(result.tensor)->weight,
                    paths_.at(result.target).at(result.path), result.lifecycle, result.tensor);
  }

  Tagged tagged(const CaseResult& result) const;

 private:
  std::map<std::string, const Scenario*> tensors_;
  std::map<std::string, const Scenario*> lifecycles_;
  /// By target: each path's place in the adapter, which names the plainest first.
  std::map<std::string, std::map<std::string, std::size_t>> paths_;
};

}  // namespace lifetime
