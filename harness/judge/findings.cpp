#include "harness/judge/findings.hpp"

#include <set>
#include <tuple>

#include "harness/judge/growth.hpp"
#include "harness/judge/scenarios.hpp"
#include "harness/judge/severity.hpp"
#include "harness/judge/sightings.hpp"
#include "harness/judge/trigger.hpp"
#include "harness/model/abilities.hpp"
#include "harness/model/tags.hpp"

namespace lifetime {
namespace {

struct Failure {
  const CaseResult* result;
  const Violation* violation;
};

using Groups = std::map<FindingKey, std::vector<Failure>>;

Confirmation confirmation_of(const std::vector<Failure>& failures) {
  Confirmation all = Confirmation::not_tried;
  for (const Failure& failure : failures) all = combined(all, failure.violation->confirmation);
  return all;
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

/// Where a check fails as it is written, it matters little which variations get away.
std::string trigger_of_check(std::vector<Tagged> failing, std::vector<Tagged> passing) {
  const auto is_varied = [](const Tagged& tagged) {
    return !tagged.tags.empty() && tagged.tags.front().starts_with('`');
  };
  if (std::ranges::all_of(failing, is_varied)) return find_trigger(failing, passing);
  std::erase_if(failing, is_varied);
  const bool others_pass = std::erase_if(passing, is_varied) > 0;
  const std::string trigger = find_trigger(failing, passing);
  return trigger == "always" && others_pass ? "on its own examples" : trigger;
}

void describe_trigger(Finding& finding, const Run& run, const std::vector<Failure>& failures,
                      const Scenarios& scenarios) {
  const Rule rule = finding.key.rule;
  const auto in_loop = [&](const Failure& failure) { return failure.violation->in_loop; };
  // Which short runs a rare fault hits is chance, and a screen can miss slow growth.
  const bool is_count = rule == Rule::missed_release || rule == Rule::double_release;
  const bool is_rare = is_count && std::ranges::any_of(failures, [&](const Failure& failure) {
                         const CaseResult& result = *failure.result;
                         return in_loop(failure) && result.loop;
                       });
  const auto sighted = std::ranges::count_if(
      failures, [](const Failure& failure) { return is_sighted(*failure.violation); });
  const bool is_proved = sighted == std::ssize(failures);
  const bool needs_loop = is_rare || (is_growth(rule) && !is_proved);
  const bool screen_suffices =
      is_growth(rule) && std::ranges::all_of(failures, [&](const Failure& failure) {
        return grows_plainly(*failure.result);
      });
  // A case passes comparably only if it was seen as closely as all the failing ones were.
  std::vector<Fact> needed{Fact::accepted, Fact::counted, Fact::aliased, Fact::read};
  bool some_refused = false;
  std::vector<Tagged> failing;
  for (const Failure& failure : failures) {
    const CaseResult& result = *failure.result;
    if (needs_loop && !in_loop(failure) && !is_sighted(*failure.violation)) continue;
    failing.push_back(scenarios.tagged(result));
    std::erase_if(needed, [&](Fact fact) { return !contains(result.facts, fact); });
    some_refused = some_refused || contains(result.facts, Fact::refused);
  }
  if (is_proved || (sighted > 0 && rule == Rule::stolen_reference))
    needed.push_back(Fact::snapshot);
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
      const bool not_watched = keeps_something(rule) && contains(tagged.tags, alive_at_exit_tag);
      if (!not_looped && !not_watched) passing.push_back(std::move(tagged));
    }
  }
  finding.passing = std::ssize(passing);
  finding.trigger = is_of_a_check(failures.front().result->path)
                        ? trigger_of_check(failing, passing)
                        : find_trigger(failing, passing);
  const auto is_exported = [](const Tagged& one) { return contains(one.tags, shared_result_tag); };
  if (is_growth(rule) && is_of_a_check(failures.front().result->path) && !passing.empty() &&
      std::ranges::all_of(failing, is_exported))
    finding.trigger = export_trigger;
  if (is_rare) {
    finding.trigger =
        finding.trigger == "always" ? "now and then" : "now and then, " + finding.trigger;
  }
}

/// The example's cost, and that of the case that cost the most memory if that is far more.
std::vector<Cost> costs_of(const std::vector<Failure>& failures, const std::string& example) {
  std::vector<Cost> all;
  for (const Failure& failure : failures) {
    const CaseResult& result = *failure.result;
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

Finding finding_of(const Run& run, const FindingKey& key, std::vector<Failure> failures,
                   const Scenarios& scenarios) {
  const auto is_deep = [](const Failure& failure) { return failure.violation->is_deep; };
  const bool is_only_deep = std::ranges::all_of(failures, is_deep);
  // Beside a plain run's, they only add their lines.
  std::vector<Failure> deep;
  if (!is_only_deep) {
    std::ranges::copy_if(failures, std::back_inserter(deep), is_deep);
    std::erase_if(failures, is_deep);
  }
  Finding finding{.key = key, .confirmation = confirmation_of(failures), .is_deep = is_only_deep};
  for (const Failure& failure : failures) finding.cases.push_back(failure.result->id());
  const Failure& example = *std::ranges::find_if(failures, [&](const Failure& failure) {
    return failure.violation->confirmation == finding.confirmation;
  });
  const Violation& violation = *example.violation;
  finding.example = example.result->id();
  finding.timeline = example.result->timeline;
  finding.detail = violation.detail;
  finding.stacks = violation.stacks;
  for (const Failure& twin : deep)
    add_twins_stacks(finding.stacks, twin.violation->stacks, twin.violation->when);
  finding.output = violation.output;
  finding.held_by = violation.held_by;
  if (is_only_deep) {
    finding.trigger = violation.when.empty() ? "on its own examples" : violation.when;
    finding.timeline.clear();
    return finding;
  }
  if (is_growth(key.rule) || keeps_something(key.rule)) {
    finding.costs = costs_of(failures, finding.example);
    // A count that is off may cost no memory at all.
    std::erase_if(finding.costs, [&](const Cost& cost) {
      return is_sighted(violation) && cost.bytes_per_exchange <= 0 && cost.virtual_growth <= 0;
    });
  }
  if (finding.confirmation == Confirmation::bounded) {
    // Which cases fail depends on what came after them.
    finding.trigger = is_of_a_check(example.result->path)
                          ? "the object is among the few that it keeps"
                          : "the tensor is among the few that it keeps";
  } else {
    describe_trigger(finding, run, failures, scenarios);
  }
  return finding;
}

/// The failures that share a key, smallest case first, before confirmation has had its say.
Groups group_failures(const Run& run, const Scenarios& scenarios) {
  Groups groups;
  // Errors first, so that a fault's failures on odd input can join them.
  for (const bool odd_input : {false, true}) {
    for (const CaseResult& result : run.cases) {
      for (const Violation& violation : result.violations) {
        if (violation.odd_input != odd_input) continue;
        FindingKey key{result.target, violation.rule, Severity::error, result.role,
                       violation.function};
        if (!odd_input || !groups.contains(key)) key.severity = violation.severity;
        groups[key].push_back({&result, &violation});
      }
    }
  }
  for (auto& [key, failures] : groups) {
    std::ranges::sort(failures, {}, [&](const Failure& failure) {
      return std::pair(failure.violation->severity, scenarios.size_of(*failure.result));
    });
  }
  return groups;
}

}  // namespace

std::vector<Finding> findings_of(const Run& run) {
  const Scenarios scenarios(run);
  Groups confirmed;
  for (const auto& [key, failures] : group_failures(run, scenarios)) {
    FindingKey final_key = key;
    final_key.severity = severity_after(confirmation_of(failures), key.rule, key.severity);
    std::vector<Failure>& joined = confirmed[final_key];
    joined.insert(joined.end(), failures.begin(), failures.end());
  }
  std::vector<Finding> findings;
  for (const auto& [key, failures] : confirmed)
    findings.push_back(finding_of(run, key, failures, scenarios));
  std::ranges::stable_sort(findings, {}, [](const Finding& f) { return f.key.severity; });
  return findings;
}

}  // namespace lifetime
