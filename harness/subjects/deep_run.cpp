#include "harness/subjects/deep_run.hpp"

#include "harness/meters/recorder.hpp"
#include "harness/subjects/snapshots.hpp"

namespace lifetime {

void run_with_twins(Host& host, const Script& script, int job) {
  // As in a loop, the steps record nothing.
  journal().progress().looping = true;
  journal().progress().job = job;
  record(job, {EventKind::case_begun});
  host.caller->is_in_snapshot = true;
  Lenders lenders(job, script.lifecycle, script.tensor, Backing::heap);
  Interpreter interpreter(script, lenders);
  Snapshots snapshots(host, true);
  snapshots.meters().while_waiting(beat);
  const std::vector<Step>& steps = script.lifecycle.steps;
  std::size_t next = 0;
  while (steps.at(next).verb != Verb::call) interpreter.run(next++);
  snapshots.meters().begin_period(false);
  interpreter.run(next);
  snapshots.meters().end_period();
  for (const SuiteEntry& entry : snapshots.take()) {
    for (const auto& [tokens, sighting] : entry.sightings) {
      if (sighting.provocation == Provocation::none) continue;
      const std::string encoded = encode(sighting);
      record(job, {.kind = EventKind::sighted, .text = encoded});
    }
    SuiteEntry counted{.twins = entry.twins};
    // A check is about whatever it calls, so no function is missed.
    counted.twins.functions.clear();
    const std::string encoded = encode(counted);
    if (!entry.twins.sites.empty() || entry.twins.twins > 0)
      record(job, {.kind = EventKind::twins_counted, .text = encoded});
  }
  record(job, {EventKind::case_settled});
  // Its result may dangle, so it is never dropped.
  journal().progress().complete = true;
  _exit(0);
}

}  // namespace lifetime
