#include "harness/judge/severity.hpp"

namespace lifetime {

void excuse(Violation& violation, const Trial& trial) {
  // An illegal descriptor excuses anything; one that no consumer could copy excuses giving up.
  const bool gave_up = violation.rule == Rule::crash || violation.rule == Rule::hang;
  violation.odd_input =
      violation.severity == Severity::error &&
      (trial.input == Legality::illegal || (trial.input == Legality::extreme && gave_up));
  const bool is_hazard = std::ranges::any_of(
      trial.uses, [&](const Use& use) { return use.hazard && use.function == violation.function; });
  if (violation.odd_input || is_hazard) violation.severity = Severity::warning;
}

Confirmation combined(Confirmation one, Confirmation other) {
  const bool are_both_tried = one != Confirmation::not_tried && other != Confirmation::not_tried;
  return are_both_tried ? std::min(one, other) : std::max(one, other);
}

Severity severity_after(Confirmation confirmation, Rule rule, Severity before) {
  const bool unstable =
      confirmation == Confirmation::not_repeated && !info_of(rule).traits.is_recorded;
  return unstable || confirmation == Confirmation::bounded ? Severity::warning : before;
}

}  // namespace lifetime
