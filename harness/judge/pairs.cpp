#include "harness/judge/pairs.hpp"

#include <map>
#include <set>
#include <tuple>

#include "harness/model/abilities.hpp"

namespace lifetime {
namespace {

/// Whether a pair's steps can meet what this lifecycle shows.
bool is_plain(const Scenario& lifecycle) {
  const Strings plain_tags{"a read", "an export", "an export that outlives its owner",
                           "a re-import", "a re-import that outlives its source"};
  return std::ranges::all_of(lifecycle.tags, [&](auto& tag) { return contains(plain_tags, tag); });
}

class SoloFaults {
 public:
  explicit SoloFaults(const Run& run) {
    std::set<std::string> plain;
    for (const Scenario& lifecycle : run.lifecycles) {
      if (is_plain(lifecycle)) plain.insert(lifecycle.name);
    }
    for (const CaseResult& result : run.cases) {
      if (is_pair(result.target) || !plain.contains(result.lifecycle)) continue;
      for (const Violation& violation : result.violations) {
        add(result.target, violation, result.tensor);
        add(result.target, violation, text("{}.{}", result.target, violation.function));
      }
    }
  }

  /// Alone, with the same tensor or in the same function, and at least as gravely.
  bool is_shown_by(const std::string& side, const CaseResult& result,
                   const Violation& violation) const {
    return std::ranges::any_of(
        Strings{result.tensor, violation.function}, [&](const std::string& place) {
          const auto found = gravest_.find({side, family_of(violation.rule), place});
          return found != gravest_.end() && found->second <= violation.severity;
        });
  }

 private:
  void add(const std::string& target, const Violation& violation, const std::string& place) {
    Severity& gravest =
        gravest_.try_emplace({target, family_of(violation.rule), place}, violation.severity)
            .first->second;
    gravest = std::min(gravest, violation.severity);
  }

  std::map<std::tuple<std::string, Rule, std::string>, Severity> gravest_;
};

}  // namespace

void excuse_faults_of_one_side(Run& run) {
  if (std::ranges::none_of(run.targets, is_pair, &TargetSummary::name)) return;
  const SoloFaults solo(run);
  for (CaseResult& result : run.cases) {
    if (!is_pair(result.target) || result.violations.empty()) continue;
    std::erase_if(result.violations, [&](const Violation& violation) {
      for (const std::string& side : split(result.target, pair_mark)) {
        if (!solo.is_shown_by(side, result, violation)) continue;
        result.reason = state(Why::side_at_fault, side, name_of(violation.rule));
        return true;
      }
      return false;
    });
    if (result.violations.empty()) result.status = Status::skipped;
  }
}

}  // namespace lifetime
