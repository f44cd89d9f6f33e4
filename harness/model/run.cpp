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
  static const Strings names{"accepted",        "refused",     "counted", "aliased",
                             "copied",          "read",        "late",    "released-on-failure",
                             "kept-on-failure", "like-a-hang", "aborted", "screened"};
  return names;
}

const Strings& names_of(ComplaintKind) {
  static const Strings names{"spread", "grown", "lost-coverage", "stale"};
  return names;
}

void Tally::add(const CaseResult& result) {
  ++cases;
  switch (result.status) {
    case Status::passed: ++passed; break;
    case Status::failed: ++failed; break;
    case Status::refused: ++refused; break;
    case Status::skipped: ++skipped; break;
  }
  if (contains(result.facts, Fact::copied)) ++copied;
  exchanges += result.exchanges;
}

void add_cases(Run& run, Run part) {
  for (const auto list : {&Run::tensors, &Run::lifecycles}) {
    for (Scenario& scenario : part.*list) {
      if (!find_named(run.*list, scenario.name)) (run.*list).push_back(std::move(scenario));
    }
  }
  std::ranges::move(part.cases, std::back_inserter(run.cases));
}

Tally tally_of(const Run& run) {
  Tally tally = run.exploration ? run.exploration->tally : Tally{};
  for (const CaseResult& result : run.cases) tally.add(result);
  return tally;
}

}  // namespace lifetime
