#include "harness/judge/candidates.hpp"

#include <set>
#include <span>

#include "harness/judge/severity.hpp"
#include "harness/judge/trial.hpp"

namespace lifetime {
namespace {

/// Whether the run says if memory grows.
bool measures_growth(const Rerun& rerun) {
  const CaseResult& result = rerun.trial.result;
  return !rerun.confirms || is_growth(*rerun.confirms) ||
         (result.loop && result.loop->length == LoopLength::confirming);
}

const Violation* find_rule(const Trial& trial, Rule rule) {
  const auto found = std::ranges::find(trial.result.violations, rule, &Violation::rule);
  return found == trial.result.violations.end() ? nullptr : &*found;
}

bool levels_off(const Violation& kept, const Trial& trial) {
  return kept.rule == Rule::missed_release ? trial.blobs_level_off : trial.heap_levels_off;
}

/// A snapshot's stack has a few native frames, and a loop's has those of Python too.
bool is_same_place(const std::vector<Stack>& sighted, const std::vector<Stack>& of_loop) {
  return !of_loop.empty() &&
         (sighted.empty() ||
          (sighted.size() == 1 && contains(of_loop[0].frames, sighted[0].frames[0])));
}

void take_in(Candidate& candidate, const Rerun& rerun) {
  Violation& violation = candidate.violation;
  const Rule rule = violation.rule;
  if (is_growth(rule) ? !measures_growth(rerun) : rerun.confirms != rule) return;
  const Violation* again = find_rule(rerun.trial, rule);
  if (is_sighted(violation)) {
    if (again && is_same_place(violation.stacks, again->stacks)) violation.stacks = again->stacks;
    return;
  }
  if (!again) {
    const bool was_late = keeps_something(rule) && contains(rerun.trial.result.facts, Fact::late);
    if (is_growth(rule) || was_late) {
      candidate.standing = Standing::cleared;
    } else {
      violation.confirmation = Confirmation::not_repeated;
    }
    return;
  }
  candidate.standing = Standing::stands;
  if (!rerun.confirms) return;
  violation.confirmation = keeps_something(rule) && levels_off(*again, rerun.trial)
                               ? Confirmation::bounded
                               : Confirmation::repeated;
  violation.stacks = again->stacks;
  violation.held_by = again->held_by;
  violation.output = again->output;
  if (again->severity == violation.severity) violation.detail = again->detail;
}

/// What its first run broke, and growth that only a longer one has shown.
std::vector<Candidate> candidates_of(const CaseEvidence& evidence) {
  std::vector<Candidate> candidates;
  const auto find_candidate = [&](Rule rule) {
    return std::ranges::find(candidates, rule,
                             [](const Candidate& candidate) { return candidate.violation.rule; });
  };
  const auto add_candidate = [&](const Violation& violation) {
    Candidate& candidate = candidates.emplace_back(
        Candidate{.violation = violation, .is_blamed = evidence.is_decided});
    const auto blame = std::ranges::find(evidence.blames, violation.rule, &Blame::rule);
    if (blame == evidence.blames.end()) return;
    candidate.is_blamed = true;
    candidate.excuse = blame->excuse;
    if (!blame->function.empty()) candidate.violation.function = blame->function;
  };
  std::ranges::for_each(evidence.first.result.violations, add_candidate);
  for (const Rerun& rerun : evidence.reruns) {
    for (Violation violation : rerun.trial.result.violations) {
      if (!is_growth(violation.rule) || !measures_growth(rerun) ||
          find_candidate(violation.rule) != candidates.end())
        continue;
      // Experiments are too short to see behind a cache, so its owner is the first suspect.
      for (const Candidate& other : candidates) {
        const Rule rule = other.violation.rule;
        if (rerun.confirms == rule && keeps_something(rule))
          violation.function = other.violation.function;
      }
      add_candidate(violation);
    }
    for (Candidate& candidate : candidates) take_in(candidate, rerun);
  }
  return candidates;
}

/// An experiment can miss a fault that strikes only now and then. Where long loops have convicted a
/// function of one, a later function is not blamed for the same rule on such evidence.
void blame_rare_faults_once(const std::vector<CaseEvidence>& cases,
                            std::vector<Candidate>& candidates) {
  const auto may_be_rare = [&](const Candidate& candidate) {
    const Rule rule = candidate.violation.rule;
    // That rule takes an object at every turn, and its experiments are made twice.
    if (rule == Rule::deferred_release || !candidate.is_blamed || candidate.excuse) return false;
    const std::optional<Loop>& loop = cases[candidate.case_index].first.result.loop;
    return !is_growth(rule) || (loop && loop->length > LoopLength::screen);
  };
  std::set<std::tuple<std::string, Rule, std::string>> convicted;
  for (const Candidate& candidate : candidates) {
    if (candidate.violation.in_loop && candidate.standing == Standing::stands &&
        may_be_rare(candidate)) {
      convicted.emplace(cases[candidate.case_index].first.result.target, candidate.violation.rule,
                        candidate.violation.function);
    }
  }
  for (Candidate& candidate : candidates) {
    if (!may_be_rare(candidate)) continue;
    const Trial& first = cases[candidate.case_index].first;
    Violation& violation = candidate.violation;
    for (const Use& suspect : suspects_of(violation, first.uses)) {
      if (convicted.contains({first.result.target, violation.rule, suspect.function}))
        violation.function = suspect.function;
      if (suspect.function == violation.function) break;
    }
  }
}

/// A cause that has turned into a warning explains no error, so what it hid comes to light.
bool explains(const FindingKey& cause, Confirmation confirmation, const FindingKey& other) {
  const RuleTraits& traits = info_of(cause.rule).traits;
  if (cause.rule == other.rule)
    return cause.rule != Rule::protocol && cause.severity < other.severity;
  // Whatever keeps a blob, for however long, keeps its owner too.
  if (traits.keeps && traits.symptoms.has(other.rule)) return true;
  const bool follows = traits.explains_growth && is_growth(other.rule) &&
                       !info_of(other.rule).traits.symptoms.has(cause.rule);
  return severity_after(confirmation, cause.rule, cause.severity) == Severity::error &&
         (traits.symptoms.has(other.rule) || follows);
}

void mark_symptoms(std::vector<Candidate>& candidates) {
  const std::map<FindingKey, Confirmation> confirmations = confirmations_of(candidates);
  for (auto begin = candidates.begin(); begin != candidates.end();) {
    const auto end = std::find_if(begin, candidates.end(), [&](const Candidate& candidate) {
      return candidate.case_index != begin->case_index;
    });
    for (Candidate& candidate : std::span(begin, end)) {
      const auto hides_it = [&](const Candidate& other) {
        // A snapshot counts what a miscounted object keeps as that one's cost, and not as lost.
        // A type that is kept costs nothing.
        const bool are_apart = is_growth(candidate.key.rule) &&
                               (is_sighted(candidate.violation) ||
                                other.violation.detail.kind == Clause::type_not_released) &&
                               is_sighted(other.violation) && other.key.rule == Rule::owner_leak;
        return other.standing != Standing::cleared && !are_apart &&
               explains(other.key, confirmations.at(other.key), candidate.key);
      };
      if (candidate.standing == Standing::stands && std::any_of(begin, end, hides_it))
        candidate.standing = Standing::symptom;
    }
    begin = end;
  }
}

/// What a function does to memory that no guard page covers shows in any way, and by chance. That
/// is a theft, or a second release that hits the target's own export, as after a re-import.
void excuse_what_follows_corruption(const std::vector<CaseEvidence>& cases,
                                    std::vector<Candidate>& candidates) {
  std::map<FindingKey, bool> is_proved_by_snapshot;
  for (const Candidate& candidate : candidates) {
    const Rule rule = candidate.key.rule;
    if ((rule == Rule::double_release || rule == Rule::stolen_reference) &&
        (candidate.violation.in_loop || is_sighted(candidate.violation)) &&
        candidate.standing == Standing::stands)
      is_proved_by_snapshot[candidate.key] = is_sighted(candidate.violation);
  }
  for (Candidate& candidate : candidates) {
    const Rule rule = candidate.key.rule;
    if (candidate.standing != Standing::stands || is_sighted(candidate.violation)) continue;
    // The damage may also have been done in an earlier case of the same process.
    const bool needs_company = candidate.violation.confirmation == Confirmation::not_repeated;
    const Strings& called = cases[candidate.case_index].first.result.functions;
    for (const auto& [cause, is_proved] : is_proved_by_snapshot) {
      const bool may_follow =
          info_of(cause.rule).traits.symptoms.has(rule) || rule == Rule::memory_error;
      const bool calls_it =
          (is_proved || candidate.violation.in_loop) && contains(called, cause.function);
      if (cause.target != candidate.key.target || !may_follow || !(needs_company || calls_it))
        continue;
      candidate.standing = Standing::excused;
      candidate.excuse = state(is_proved ? Why::like_a_corruption : Why::like_a_second_release,
                               name_of(rule), cause.function);
      break;
    }
  }
}

/// A function that keeps what it imports from also keeps a tensor that is imported again, and the
/// blob under that. There the missed release follows from the owner's leak.
void follow_kept_sources(std::vector<Candidate>& candidates) {
  std::set<FindingKey> keepers;
  for (const Candidate& candidate : candidates) {
    if (candidate.standing == Standing::stands &&
        candidate.violation.detail.kind == Clause::source_alive)
      keepers.insert(candidate.key);
  }
  for (Candidate& missed : candidates) {
    if (missed.key.rule != Rule::missed_release || missed.standing != Standing::stands) continue;
    FindingKey keeper = missed.key;
    keeper.rule = Rule::owner_leak;
    if (!missed.is_blamed || !keepers.contains(keeper)) continue;
    const auto owner = std::ranges::find_if(candidates, [&](const Candidate& candidate) {
      return candidate.case_index == missed.case_index &&
             candidate.violation.detail.kind == Clause::owner_alive;
    });
    if (owner == candidates.end()) continue;
    missed.standing = Standing::symptom;
    owner->standing = Standing::stands;
    owner->is_blamed = true;
    owner->key = keeper;
    owner->violation.function = keeper.function;
  }
}

}  // namespace

std::vector<Candidate> candidates_in(const std::vector<CaseEvidence>& cases) {
  std::vector<Candidate> candidates;
  for (std::size_t index = 0; index < cases.size(); ++index) {
    for (Candidate& candidate : candidates_of(cases[index])) {
      candidate.case_index = index;
      candidates.push_back(std::move(candidate));
    }
  }
  blame_rare_faults_once(cases, candidates);
  for (Candidate& candidate : candidates) {
    const CaseEvidence& evidence = cases[candidate.case_index];
    const CaseResult& result = evidence.first.result;
    Violation& violation = candidate.violation;
    candidate.key = {result.target, violation.rule, violation.severity, result.role,
                     violation.function};
    if (!evidence.is_decided) excuse(violation, evidence.first);
    if (candidate.excuse) candidate.standing = Standing::excused;
  }
  mark_symptoms(candidates);
  excuse_what_follows_corruption(cases, candidates);
  follow_kept_sources(candidates);
  return candidates;
}

std::map<FindingKey, Confirmation> confirmations_of(const std::vector<Candidate>& candidates) {
  std::map<FindingKey, Confirmation> confirmations;
  for (const Candidate& candidate : candidates) {
    Confirmation& all = confirmations[candidate.key];
    if (candidate.standing != Standing::cleared)
      all = combined(all, candidate.violation.confirmation);
  }
  return confirmations;
}

}  // namespace lifetime
