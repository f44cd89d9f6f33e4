#include "harness/judge/findings.hpp"

#include <set>
#include <tuple>

#include "harness/judge/case_verdict.hpp"
#include "harness/judge/growth.hpp"
#include "harness/judge/pairs.hpp"
#include "harness/judge/trigger.hpp"
#include "harness/model/tags.hpp"

namespace lifetime {
namespace {

using Groups = std::map<FindingKey, std::vector<Failure>>;

/// Looks up what a run says of each case's tensor and lifecycle.
class Scenarios {
 public:
  explicit Scenarios(const Run& run) : run_(run) {
    for (const Scenario& tensor : run.tensors) tensors_[tensor.name] = &tensor;
    for (const Scenario& lifecycle : run.lifecycles) lifecycles_[lifecycle.name] = &lifecycle;
    for (const TargetSummary& target : run.targets) {
      auto& places = paths_[target.name];
      for (const PathSummary& path : target.paths) places.emplace(path.id, places.size());
    }
  }

  void sort_smallest_first(std::vector<Failure>& failures) const {
    std::ranges::sort(failures, {}, [&](const Failure& failure) {
      const CaseResult& result = run_.cases[failure.case_index];
      return std::tie(failure.severity, lifecycles_.at(result.lifecycle)->weight,
                      tensors_.at(result.tensor)->weight, paths_.at(result.target).at(result.path),
                      result.lifecycle, result.tensor);
    });
  }

  Tagged tagged(const CaseResult& result) const {
    Tagged tagged{
        tensors_.at(result.tensor)->tags,
        {"path " + result.path, "lifecycle " + result.lifecycle, "tensor " + result.tensor}};
    const Strings& steps = lifecycles_.at(result.lifecycle)->tags;
    tagged.tags.insert(tagged.tags.end(), steps.begin(), steps.end());
    if (contains(result.facts, Fact::refused)) tagged.tags.emplace_back("a refusal");
    if (result.path.find("versioned") != std::string::npos) {
      tagged.tags.emplace_back("a versioned path");
    } else if (result.path.find("legacy") != std::string::npos) {
      tagged.tags.emplace_back("a legacy path");
    } else {
      tagged.tags.push_back(text("the {} path", split(result.path, '.').front()));
    }
    return tagged;
  }

 private:
  const Run& run_;
  std::map<std::string, const Scenario*> tensors_;
  std::map<std::string, const Scenario*> lifecycles_;
  /// By target: each path's place in the adapter, which names the plainest first.
  std::map<std::string, std::map<std::string, std::size_t>> paths_;
};

/// No single case shows it: the same function releases after one failure and not after another.
void mark_unclear_ownership(std::vector<CaseResult>& cases) {
  std::set<std::pair<std::string, std::string>> sometimes_keeps;
  for (const CaseResult& result : cases) {
    if (contains(result.facts, Fact::kept_on_failure) && !result.functions.empty()) {
      sometimes_keeps.emplace(result.target, result.functions.front());
    }
  }
  for (CaseResult& result : cases) {
    if (!contains(result.facts, Fact::released_on_failure) || result.status != Status::refused ||
        result.functions.empty() ||
        !sometimes_keeps.contains({result.target, result.functions.front()})) {
      continue;
    }
    result.violations.push_back(
        {.rule = Rule::unclear_ownership,
         .severity = Severity::warning,
         .function = result.functions.front(),
         .detail = "this failure calls the deleter, and other failures leave that to the caller"});
    update_status(result);
  }
}

/// What the confirming runs of a group come to: one that repeated outweighs any that did not.
Confirmation confirmation_of(Run& run, const std::vector<Failure>& failures) {
  std::set<Confirmation> seen;
  for (const Failure& failure : failures) seen.insert(violation_of(run, failure)->confirmation);
  seen.erase(Confirmation::not_tried);
  return seen.empty() ? Confirmation::not_tried : *seen.begin();
}

Severity severity_after(Confirmation confirmation, const FindingKey& key) {
  // The ledger, the guard pages and the tools record facts, and a race need not repeat.
  const bool recorded = key.rule == Rule::double_release || key.rule == Rule::use_after_release ||
                        key.rule == Rule::memory_error || key.rule == Rule::data_race;
  const bool unstable = confirmation == Confirmation::not_repeated && !recorded;
  return unstable || confirmation == Confirmation::bounded ? Severity::warning : key.severity;
}

/// Whether the case used the function, and ran to its end without showing the fault.
bool is_clear_of(const CaseResult& result, const FindingKey& key) {
  const bool failed = std::ranges::any_of(result.violations, [&](const Violation& violation) {
    return (violation.rule == key.rule && violation.function == key.function) ||
           violation.severity == Severity::error || violation.odd_input;
  });
  return result.target == key.target && result.role == key.role && !failed &&
         result.status != Status::skipped && contains(result.functions, key.function);
}

/// Whether the case loses something in every exchange, which no screen misses.
bool grows_plainly(const CaseResult& result) {
  constexpr std::int64_t page = 4096;
  const std::optional<Cost> cost = result.loop ? cost_of(*result.loop) : std::nullopt;
  return cost && (std::max(cost->blocks_per_exchange, cost->counter_per_exchange) > 0.99 ||
                  cost->virtual_growth >= page * cost->iterations);
}

void describe_trigger(Finding& finding, Run& run, const std::vector<Failure>& failures,
                      const Scenarios& scenarios) {
  const Rule rule = finding.key.rule;
  const auto in_loop = [&](const Failure& failure) { return violation_of(run, failure)->in_loop; };
  // Which short runs a rare fault hits is chance, and a screen can miss slow growth.
  const bool is_count = rule == Rule::missed_release || rule == Rule::double_release;
  const bool is_rare = is_count && std::ranges::any_of(failures, [&](const Failure& failure) {
                         const CaseResult& result = run.cases[failure.case_index];
                         return in_loop(failure) && result.loop;
                       });
  const bool needs_loop = is_rare || is_growth(rule);
  const bool screen_suffices =
      is_growth(rule) && std::ranges::all_of(failures, [&](const Failure& failure) {
        return grows_plainly(run.cases[failure.case_index]);
      });
  // A case passes comparably only if it was seen as closely as all the failing ones were.
  std::vector<Fact> needed{Fact::accepted, Fact::counted, Fact::aliased, Fact::read};
  bool some_refused = false;
  std::vector<Tagged> failing;
  for (const Failure& failure : failures) {
    const CaseResult& result = run.cases[failure.case_index];
    if (needs_loop && !in_loop(failure)) continue;
    failing.push_back(scenarios.tagged(result));
    std::erase_if(needed, [&](Fact fact) { return !contains(result.facts, fact); });
    some_refused = some_refused || contains(result.facts, Fact::refused);
  }
  if (rule == Rule::unclear_ownership) needed = {Fact::kept_on_failure};
  // A path that refuses everything says nothing about the tensors that it refuses.
  std::set<std::string> open_paths;
  for (const CaseResult& result : run.cases) {
    const bool is_open = contains(result.facts, Fact::accepted) || result.status == Status::failed;
    if (result.target == finding.key.target && result.role == finding.key.role && is_open) {
      open_paths.insert(result.path);
    }
  }
  std::vector<Tagged> passing;
  for (const CaseResult& result : run.cases) {
    if (!open_paths.contains(result.path)) continue;
    const auto shows = [&](Fact fact) { return contains(result.facts, fact); };
    const bool is_measured = result.loop || (screen_suffices && shows(Fact::screened));
    if (is_clear_of(result, finding.key) && std::ranges::all_of(needed, shows) &&
        (is_measured || !needs_loop) && (some_refused || !shows(Fact::refused))) {
      Tagged tagged = scenarios.tagged(result);
      const bool not_looped = needs_loop && contains(tagged.tags, long_lived_owner_tag) &&
                              result.functions.front() == finding.key.function;
      const bool not_watched = (rule == Rule::owner_leak || rule == Rule::missed_release) &&
                               contains(tagged.tags, alive_at_exit_tag);
      if (!not_looped && !not_watched) passing.push_back(std::move(tagged));
    }
  }
  finding.passing = std::ssize(passing);
  finding.trigger = find_trigger(failing, passing);
  if (is_rare) {
    finding.trigger =
        finding.trigger == "always" ? "now and then" : "now and then, " + finding.trigger;
  }
}

/// The example's cost, and that of the case that cost the most memory if that is far more.
std::vector<Cost> costs_of(const Run& run, const std::vector<Failure>& failures,
                           const std::string& example) {
  std::vector<Cost> all;
  for (const Failure& failure : failures) {
    const CaseResult& result = run.cases[failure.case_index];
    if (auto cost = result.loop ? cost_of(*result.loop) : std::nullopt) {
      cost->case_id = result.id();
      all.push_back(*cost);
    }
  }
  if (all.empty()) return all;
  const auto own = std::ranges::find(all, example, &Cost::case_id);
  std::vector costs{own == all.end() ? all.front() : *own};
  const Cost largest = std::ranges::max(all, {}, &Cost::bytes_per_exchange);
  if (largest.bytes_per_exchange > 100 * std::max(costs[0].bytes_per_exchange, 1.0)) {
    costs.push_back(largest);
  }
  return costs;
}

Finding finding_of(Run& run, const FindingKey& key, const std::vector<Failure>& failures,
                   const Scenarios& scenarios) {
  Finding finding{.key = key, .confirmation = confirmation_of(run, failures)};
  for (const Failure& failure : failures)
    finding.cases.push_back(run.cases[failure.case_index].id());
  const Failure& example = *std::ranges::find_if(failures, [&](const Failure& failure) {
    return violation_of(run, failure)->confirmation == finding.confirmation;
  });
  const Violation& violation = *violation_of(run, example);
  finding.example = run.cases[example.case_index].id();
  finding.timeline = run.cases[example.case_index].timeline;
  finding.detail = violation.detail;
  finding.stacks = violation.stacks;
  finding.output = violation.output;
  if (is_growth(key.rule) || key.rule == Rule::missed_release || key.rule == Rule::owner_leak) {
    finding.costs = costs_of(run, failures, finding.example);
  }
  if (finding.confirmation == Confirmation::bounded) {
    // Which cases fail depends on what came after them.
    finding.trigger = "the tensor is among the few that it keeps";
  } else {
    describe_trigger(finding, run, failures, scenarios);
  }
  return finding;
}

}  // namespace

Violation* violation_of(Run& run, const Failure& failure) {
  for (Violation& violation : run.cases[failure.case_index].violations) {
    if (violation.rule == failure.rule && violation.severity == failure.severity) return &violation;
  }
  return nullptr;
}

Groups group_failures(const Run& run) {
  Groups groups;
  // Errors first, so that a fault's failures on odd input can join them.
  for (const bool odd_input : {false, true}) {
    for (std::size_t index = 0; index < run.cases.size(); ++index) {
      const CaseResult& result = run.cases[index];
      for (const Violation& violation : result.violations) {
        if (violation.odd_input != odd_input) continue;
        FindingKey key{result.target, violation.rule, Severity::error, result.role,
                       violation.function};
        if (!odd_input || !groups.contains(key)) key.severity = violation.severity;
        groups[key].push_back({index, violation.rule, violation.severity});
      }
    }
  }
  const Scenarios scenarios(run);
  for (auto& [key, failures] : groups) scenarios.sort_smallest_first(failures);
  return groups;
}

void gather_findings(Run& run) {
  mark_unclear_ownership(run.cases);
  excuse_faults_of_one_side(run);
  Groups confirmed;
  for (const auto& [key, failures] : group_failures(run)) {
    FindingKey final_key = key;
    final_key.severity = severity_after(confirmation_of(run, failures), key);
    std::vector<Failure>& joined = confirmed[final_key];
    joined.insert(joined.end(), failures.begin(), failures.end());
  }
  const Scenarios scenarios(run);
  run.findings.clear();
  for (const auto& [key, failures] : confirmed) {
    run.findings.push_back(finding_of(run, key, failures, scenarios));
  }
  std::ranges::stable_sort(run.findings, {}, [](const Finding& f) { return f.key.severity; });
}

}  // namespace lifetime
