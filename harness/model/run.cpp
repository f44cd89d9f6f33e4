#include "harness/model/run.hpp"

namespace lifetime {

const Strings& names_of(Confirmation) {
  static const Strings names{"not-tried", "repeated", "bounded", "not-repeated"};
  return names;
}

const Strings& names_of(Status) {
  static const Strings names{"passed", "failed", "refused", "skipped"};
  return names;
}

const Strings& names_of(Fact) {
  static const Strings names{
      "accepted",        "refused",     "counted",      "aliased",
      "copied",          "read",        "late",         "released-on-failure",
      "kept-on-failure", "like-a-hang", "aborted",      "screened",
      "example-raised",  "extra",       "inconclusive", "snapshot",
      "began-to-refuse"};
  return names;
}

const Strings& names_of(ComplaintKind) {
  static const Strings names{"spread", "grown", "lost-coverage", "stale", "moved"};
  return names;
}

void Tally::add(const CaseResult& result, const TargetSummary& target) {
  ++cases;
  const bool is_seen_whole =
      result.status != Status::skipped && result.unchecked.empty() && target.blind_spots.empty() &&
      std::ranges::all_of(target.meters, [](auto& one) { return one.on || one.is_inapplicable; });
  if (!is_seen_whole) ++not_checked;
  switch (result.status) {
    case Status::passed: ++passed; break;
    case Status::failed: ++failed; break;
    case Status::refused: ++refused; break;
    case Status::skipped: ++skipped; break;
  }
  if (contains(result.facts, Fact::copied)) ++copied;
  exchanges += result.exchanges;
}

void add_scenarios(Run& run, const Run& part) {
  for (const auto list : {&Run::tensors, &Run::lifecycles}) {
    for (const Scenario& scenario : part.*list) {
      if (!find_named(run.*list, scenario.name)) (run.*list).push_back(scenario);
    }
  }
}

Tally tally_of(const Run& run) {
  Tally tally = run.exploration ? run.exploration->tally : Tally{};
  for (const CaseResult& result : run.cases)
    tally.add(result, *find_named(run.targets, result.target));
  return tally;
}

}  // namespace lifetime
