#include "harness/run/inquiry/self_test.hpp"

#include "harness/model/step_parser.hpp"

namespace lifetime {

std::vector<Reason> test_tool(Executor& executor, const Abilities& target, Tool tool) {
  if (tool == Tool::none) return {};
  using Planted = std::pair<SelfTest, Rule>;
  const std::vector<Planted> faults =
      tool == Tool::tsan ? std::vector<Planted>{{SelfTest::race, Rule::data_race}}
                         : std::vector<Planted>{{SelfTest::bad_access, Rule::memory_error},
                                                {SelfTest::lost_blocks, Rule::heap_growth}};
  const Tensor unused;
  const Case idle{&target, no_entry, no_entry,
                  std::make_shared<Lifecycle>(parse_steps({"collect"})), &unused};
  Round round{.activity = "trying the tool", .thorough = true};
  for (const auto& [self_test, rule] : faults)
    round.tasks.push_back({.subject = idle, .self_test = self_test});
  std::vector<Reason> missed;
  round.observed = [&](std::size_t index, const Observation& observation) {
    const Rule rule = faults[index].second;
    const auto reports_it = [&](const Event& event) {
      return event.kind == EventKind::tool_report &&
             info_of(event.statement<Clause>().kind).rule == rule;
    };
    if (std::ranges::none_of(observation.events, reports_it))
      missed.push_back(state(Why::tool_missed_fault, title_of(tool), name_of(rule)));
  };
  executor.run(round);
  std::ranges::sort(missed, {}, &Reason::fields);
  return missed;
}

}  // namespace lifetime
