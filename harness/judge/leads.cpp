#include "harness/judge/leads.hpp"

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

void take_in(Lead& lead, const Rerun& rerun) {
  Violation& violation = lead.violation;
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
      lead.standing = Standing::cleared;
    } else {
      violation.confirmation = Confirmation::not_repeated;
    }
    return;
  }
  lead.standing = Standing::stands;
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
std::vector<Lead> leads_of(const CaseEvidence& evidence) {
  std::vector<Lead> leads;
  const auto find_lead = [&](Rule rule) {
    return std::ranges::find(leads, rule, [](const Lead& lead) { return lead.violation.rule; });
  };
  const auto add_lead = [&](const Violation& violation) {
    Lead& lead = leads.emplace_back(Lead{.violation = violation, .is_blamed = evidence.is_decided});
    const auto blame = std::ranges::find(evidence.blames, violation.rule, &Blame::rule);
    if (blame == evidence.blames.end()) return;
    lead.is_blamed = true;
    lead.excuse = blame->excuse;
    if (!blame->function.empty()) lead.violation.function = blame->function;
  };
  std::ranges::for_each(evidence.first.result.violations, add_lead);
  for (const Rerun& rerun : evidence.reruns) {
    for (Violation violation : rerun.trial.result.violations) {
      if (!is_growth(violation.rule) || !measures_growth(rerun) ||
          find_lead(violation.rule) != leads.end())
        continue;
      // Experiments are too short to see behind a cache, so its owner is the first suspect.
      for (const Lead& other : leads) {
        const Rule rule = other.violation.rule;
        if (rerun.confirms == rule && keeps_something(rule))
          violation.function = other.violation.function;
      }
      add_lead(violation);
    }
    for (Lead& lead : leads) take_in(lead, rerun);
  }
  return leads;
}

/// An experiment can miss a fault that strikes only now and then. Where long loops have convicted a
/// function of one, a later function is not blamed for the same rule on such evidence.
void blame_rare_faults_once(const std::vector<CaseEvidence>& cases, std::vector<Lead>& leads) {
  const auto may_be_rare = [&](const Lead& lead) {
    const Rule rule = lead.violation.rule;
    // That rule takes an object at every turn, and its experiments are made twice.
    if (rule == Rule::deferred_release || !lead.is_blamed || lead.excuse) return false;
    const std::optional<Loop>& loop = cases[lead.case_index].first.result.loop;
    return !is_growth(rule) || (loop && loop->length > LoopLength::screen);
  };
  std::set<std::tuple<std::string, Rule, std::string>> convicted;
  for (const Lead& lead : leads) {
    if (lead.violation.in_loop && lead.standing == Standing::stands && may_be_rare(lead)) {
      convicted.emplace(cases[lead.case_index].first.result.target, lead.violation.rule,
                        lead.violation.function);
    }
  }
  for (Lead& lead : leads) {
    if (!may_be_rare(lead)) continue;
    const Trial& first = cases[lead.case_index].first;
    Violation& violation = lead.violation;
    for (const Use& suspect : suspects_of(violation, first.uses)) {
      if (convicted.contains({first.result.target, violation.rule, suspect.function}))
        violation.function = suspect.function;
      if (suspect.function == violation.function) break;
    }
  }
}

/// A cause that has turned into a warning explains no error, so what it hid comes to light.
bool explains(const Cause& cause, Confirmation confirmation, const Cause& other) {
  const RuleTraits& traits = info_of(cause.rule).traits;
  if (cause.rule == other.rule)
    return cause.rule != Rule::protocol && cause.gravity < other.gravity;
  // Whatever keeps a blob, for however long, keeps its owner too.
  if (traits.keeps && traits.symptoms.has(other.rule)) return true;
  const bool follows = traits.explains_growth && is_growth(other.rule) &&
                       !info_of(other.rule).traits.symptoms.has(cause.rule);
  return severity_after(confirmation, cause.rule, cause.gravity) == Severity::error &&
         (traits.symptoms.has(other.rule) || follows);
}

void mark_symptoms(std::vector<Lead>& leads) {
  const std::map<Cause, Confirmation> confirmations = confirmations_of(leads);
  for (auto begin = leads.begin(); begin != leads.end();) {
    const auto end = std::find_if(
        begin, leads.end(), [&](const Lead& lead) { return lead.case_index != begin->case_index; });
    for (Lead& lead : std::span(begin, end)) {
      const auto hides_it = [&](const Lead& other) {
        // A snapshot counts what a miscounted object keeps as that one's cost, and not as lost.
        const bool are_apart = is_growth(lead.cause.rule) && is_sighted(lead.violation) &&
                               is_sighted(other.violation) && other.cause.rule == Rule::owner_leak;
        return other.standing != Standing::cleared && !are_apart &&
               explains(other.cause, confirmations.at(other.cause), lead.cause);
      };
      if (lead.standing == Standing::stands && std::any_of(begin, end, hides_it))
        lead.standing = Standing::symptom;
    }
    begin = end;
  }
}

/// What a function does to memory that no guard page covers shows in any way, and by chance. That
/// is a theft, or a second release that hits the target's own export, as after a re-import.
void excuse_what_follows_corruption(const std::vector<CaseEvidence>& cases,
                                    std::vector<Lead>& leads) {
  std::map<Cause, bool> is_proved_by_snapshot;
  for (const Lead& lead : leads) {
    const Rule rule = lead.cause.rule;
    if ((rule == Rule::double_release || rule == Rule::stolen_reference) &&
        (lead.violation.in_loop || is_sighted(lead.violation)) && lead.standing == Standing::stands)
      is_proved_by_snapshot[lead.cause] = is_sighted(lead.violation);
  }
  for (Lead& lead : leads) {
    const Rule rule = lead.cause.rule;
    if (lead.standing != Standing::stands || is_sighted(lead.violation)) continue;
    // The damage may also have been done in an earlier case of the same process.
    const bool needs_company = lead.violation.confirmation == Confirmation::not_repeated;
    const Strings& called = cases[lead.case_index].first.result.functions;
    for (const auto& [cause, is_proved] : is_proved_by_snapshot) {
      const bool may_follow =
          info_of(cause.rule).traits.symptoms.has(rule) || rule == Rule::memory_error;
      const bool calls_it =
          (is_proved || lead.violation.in_loop) && contains(called, cause.function);
      if (cause.target != lead.cause.target || !may_follow || !(needs_company || calls_it))
        continue;
      lead.standing = Standing::excused;
      lead.excuse = state(is_proved ? Why::like_a_corruption : Why::like_a_second_release,
                          name_of(rule), cause.function);
      break;
    }
  }
}

/// A function that keeps what it imports from also keeps a tensor that is imported again, and the
/// blob under that. There the missed release follows from the owner's leak.
void follow_kept_sources(std::vector<Lead>& leads) {
  std::set<Cause> keepers;
  for (const Lead& lead : leads) {
    if (lead.standing == Standing::stands && lead.violation.detail.kind == Clause::source_alive)
      keepers.insert(lead.cause);
  }
  for (Lead& missed : leads) {
    if (missed.cause.rule != Rule::missed_release || missed.standing != Standing::stands) continue;
    Cause keeper = missed.cause;
    keeper.rule = Rule::owner_leak;
    if (!missed.is_blamed || !keepers.contains(keeper)) continue;
    const auto owner = std::ranges::find_if(leads, [&](const Lead& lead) {
      return lead.case_index == missed.case_index &&
             lead.violation.detail.kind == Clause::owner_alive;
    });
    if (owner == leads.end()) continue;
    missed.standing = Standing::symptom;
    owner->standing = Standing::stands;
    owner->is_blamed = true;
    owner->cause = keeper;
    owner->violation.function = keeper.function;
  }
}

}  // namespace

std::vector<Lead> leads_in(const std::vector<CaseEvidence>& cases) {
  std::vector<Lead> leads;
  for (std::size_t index = 0; index < cases.size(); ++index) {
    for (Lead& lead : leads_of(cases[index])) {
      lead.case_index = index;
      leads.push_back(std::move(lead));
    }
  }
  blame_rare_faults_once(cases, leads);
  for (Lead& lead : leads) {
    const CaseEvidence& evidence = cases[lead.case_index];
    const CaseResult& result = evidence.first.result;
    Violation& violation = lead.violation;
    lead.cause = {result.target, violation.rule, violation.severity, result.role,
                  violation.function};
    if (!evidence.is_decided) excuse(violation, evidence.first);
    if (lead.excuse) lead.standing = Standing::excused;
  }
  mark_symptoms(leads);
  excuse_what_follows_corruption(cases, leads);
  follow_kept_sources(leads);
  return leads;
}

std::map<Cause, Confirmation> confirmations_of(const std::vector<Lead>& leads) {
  std::map<Cause, Confirmation> confirmations;
  for (const Lead& lead : leads) {
    Confirmation& all = confirmations[lead.cause];
    if (lead.standing != Standing::cleared) all = combined(all, lead.violation.confirmation);
  }
  return confirmations;
}

}  // namespace lifetime
