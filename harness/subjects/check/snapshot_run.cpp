#include "harness/subjects/check/snapshot_run.hpp"

#include <algorithm>

#include "harness/meters/fault_handler.hpp"
#include "harness/meters/recorder.hpp"

namespace lifetime {
namespace {

bool is_proved_corruption(const Sighting& sighting) {
  return corrupts(sighting) && sighting.link != Link::one_of_several_tests;
}

}  // namespace

SnapshotRun::Calls::Calls(int job_index, const Script& to_run)
    : job(job_index),
      script(to_run),
      lenders(job, script.lifecycle, script.tensor, Backing::heap),
      interpreter(script, lenders) {}

SnapshotRun::SnapshotRun(Host& host, const std::vector<Script>& scripts) : host_(host) {
  for (const Script& script : scripts) all_.emplace_back(all_.size(), script);
}

void SnapshotRun::run() {
  install_fault_handler();
  // As in a loop, the steps record nothing.
  journal().progress().looping = true;
  try {
    snapshots_ = host_.caller->start_snapshots();
    if (!run_unsettled()) return;
    is_second_run_ = true;
    run_unsettled();
  } catch (const CannotCheck& error) {
    unchecked_.push_back(state(Why::no_snapshot, error.what()));
    for (Calls& calls : all_) {
      if (!calls.is_settled) settle(calls, {});
    }
  }
}

bool SnapshotRun::run_unsettled() {
  for (Calls& calls : all_) {
    calls.has_ended = false;
    calls.earlier = std::exchange(calls.sightings, {});
  }
  periods_.clear();
  const Importer* last = nullptr;
  for (Calls& calls : all_) {
    if (calls.is_settled) continue;
    if (std::exchange(last, calls.script.importer) != calls.script.importer)
      snapshots_->suspect_anew();
    if (!run_steps(calls, false)) return false;
    // A later call may take another way, as to a cache that the first has filled.
    const bool is_affordable = is_example(calls.script.tensor) || calls.time < slow_call;
    if (!is_second_run_ && is_affordable && !calls.lenders.misused() && !run_steps(calls, true))
      return false;
    calls.has_ended = true;
  }
  return periods_.empty() || take_snapshot();
}

bool SnapshotRun::run_steps(Calls& calls, bool is_repeat) {
  journal().progress().job = calls.job;
  record(calls.job, {EventKind::case_begun});
  calls.script.importer->use_carrier_only(calls.script.uses_carrier_only);
  const std::vector<Step>& steps = calls.script.lifecycle.steps;
  // Making a check's arguments is the harness's own work.
  std::size_t next = is_check(calls.script.importer->entry) ? 1 : 0;
  if (next == 1) calls.interpreter.run(0);
  periods_[snapshots_->begin_period()] = &calls;
  const Clock::time_point start = Clock::now();
  calls.interpreter.run(next);
  calls.time = Clock::now() - start;
  if (!is_repeat && calls.interpreter.was_refused(next))
    record(calls.job, {EventKind::step_refused});
  while (++next < steps.size()) calls.interpreter.run(next);
  host_.settle();
  const bool is_suspect = snapshots_->end_period();
  if (is_second_run_) snapshots_->count_all();
  // An opposite miscount would hide it, and a few more thefts would crash the process.
  return !is_suspect || take_snapshot();
}

bool SnapshotRun::take_snapshot() {
  beat();
  for (const SuiteEntry& entry : snapshots_->take()) take_in(entry);
  beat();
  bool is_sound = true;
  for (Calls& calls : all_) {
    if (calls.is_settled) continue;
    std::vector<Sighting> proved = calls.sightings;
    if (std::ranges::any_of(proved, is_proved_corruption)) {
      std::erase_if(proved, std::not_fn(is_proved_corruption));
      is_sound = false;
    } else if (calls.has_ended && calls.lenders.misused()) {
      // The harness then keeps what it lent, and the guarded run reports why.
      proved.clear();
    } else if (!calls.has_ended || (!is_second_run_ && (!proved.empty() || calls.has_imported))) {
      continue;
    } else if (!calls.has_imported) {
      std::erase_if(proved, [&](const Sighting& sighting) {
        return std::ranges::count(calls.earlier, sighting.kind, &Sighting::kind) == 0;
      });
    }
    settle(calls, proved);
  }
  return is_sound;
}

void SnapshotRun::take_in(const SuiteEntry& entry) {
  for (const MeterState& meter : entry.meters) {
    if (!meter.on) add_once(unchecked_, meter.reason);
  }
  for (const auto& [token, period] : entry.tests) {
    if (const auto calls = periods_.find(token); calls != periods_.end()) {
      for (const Reason& why : period.unchecked) {
        if (why.kind == Why::imported_in_test && !is_second_run_) {
          calls->second->has_imported = true;
        } else {
          add_once(calls->second->unchecked, why);
        }
      }
    }
  }
  for (const auto& [tokens, sighting] : entry.sightings) {
    const auto calls = periods_.find(tokens.front());
    if (calls != periods_.end()) calls->second->sightings.push_back(sighting);
  }
}

void SnapshotRun::settle(Calls& calls, const std::vector<Sighting>& sightings) {
  for (const Sighting& sighting : sightings) {
    const std::string encoded = encode(sighting);
    record(calls.job, {.kind = EventKind::sighted, .text = encoded});
  }
  for (const std::vector<Reason>* reasons : {&unchecked_, &calls.unchecked}) {
    for (const Reason& why : *reasons) record(calls.job, EventKind::unchecked, why);
  }
  record(calls.job, {EventKind::case_settled});
  calls.is_settled = true;
}

}  // namespace lifetime
