#pragma once

#include <set>

#include "harness/judge/decide.hpp"
#include "harness/judge/trial.hpp"
#include "harness/model/step_parser.hpp"

namespace lifetime {

/// Writes the observation of one case by hand, step by step.
class CaseBuilder {
 public:
  explicit CaseBuilder(const Strings& steps, const char* description = "float32[4]")
      : tensor(parse_tensor(description)),
        lifecycle_(std::make_shared<Lifecycle>(parse_steps(steps))) {}

  CaseBuilder& step() { return add({.kind = EventKind::step_begun}, ++step_); }
  CaseBuilder& lend(int traits = 0) { return on_blob(EventKind::lent, traits); }
  CaseBuilder& release(int how = release_by::target) { return on_blob(EventKind::released, how); }
  CaseBuilder& alias(int holder) { return on_blob(EventKind::located, holder); }
  CaseBuilder& copy(int holder) {
    return add({.kind = EventKind::located, .value = holder}, step_);
  }
  CaseBuilder& event(EventKind kind) { return on_blob(kind, 0); }

  CaseResult judge(Ending ending = Ending::finished) {
    Observation observation{events_, ending, ending == Ending::finished ? no_step : step_};
    if (ending == Ending::crashed) observation.how_it_ended = state(Clause::exited, 1);
    if (ending == Ending::finished) observation.events.push_back({EventKind::case_settled});
    CaseEvidence evidence{judge_trial({&target_, 0, 0, lifecycle_, &tensor}, observation)};
    CaseResult result = evidence.first.result;
    result.violations = violations_in(evidence);
    if (!result.violations.empty()) result.status = Status::failed;
    return result;
  }

  /// Each violation as "SEVERITY RULE".
  std::set<std::string> broken(Ending ending = Ending::finished) {
    std::set<std::string> names;
    for (const Violation& violation : judge(ending).violations) {
      names.insert(name_of(violation.severity) + " " + name_of(violation.rule));
    }
    return names;
  }

  Tensor tensor;

 private:
  CaseBuilder& on_blob(EventKind kind, std::int64_t value) {
    return add({.kind = kind, .blob = 0, .value = value}, step_);
  }

  CaseBuilder& add(Event event, int step) {
    event.step = step;
    events_.push_back(std::move(event));
    return *this;
  }

  Abilities target_{.name = "t",
                    .importers = {{.path = "p", .function = "take"}},
                    .exporters = {{.path = "p", .function = "give"}}};
  std::shared_ptr<Lifecycle> lifecycle_;
  std::vector<Event> events_;
  int step_ = no_step;
};

}  // namespace lifetime
