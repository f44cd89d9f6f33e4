#include "harness/subjects/snapshot_run.hpp"

#include <algorithm>
#include <ranges>

#include "harness/meters/fault_handler.hpp"
#include "harness/meters/recorder.hpp"

namespace lifetime {
namespace {

bool is_proved_corruption(const Sighting& sighting) {
  return corrupts(sighting) && sighting.link != Link::one_of_several_tests;
}

}  // namespace

SnapshotRun::CaseRun::CaseRun(int job_index, const Script& to_run)
    : job(job_index),
      script(to_run),
      lenders(job, script.lifecycle, script.tensor, Backing::heap),
      interpreter(script, lenders) {}

SnapshotRun::SnapshotRun(Host& host, const std::vector<Script>& scripts, Sparing sparing)
    : host_(host), sparing_(sparing) {
  for (const Script& script : scripts) all_.emplace_back(all_.size(), script);
}

void SnapshotRun::run() {
  install_fault_handler();
  // As in a loop, the steps record nothing.
  journal().progress().looping = true;
  if (host_.caller) host_.caller->is_in_snapshot = true;
  try {
    snapshots_ = std::make_unique<Snapshots>(host_);
    if (!run_unsettled()) return;
    is_second_run_ = true;
    run_unsettled();
  } catch (const CannotCheck& error) {
    unchecked_.push_back(state(Why::no_snapshot, error.what()));
    snapshots_.reset();
    for (CaseRun& run : all_) {
      if (run.is_settled) continue;
      if (run.script.is_check() && !run.has_ended && !is_second_run_) run_first(run);
      settle(run, {});
    }
  }
}

bool SnapshotRun::run_unsettled() {
  for (CaseRun& run : all_) {
    run.has_ended = false;
    run.earlier = std::exchange(run.sightings, {});
  }
  periods_.clear();
  const Importer* last = nullptr;
  for (CaseRun& run : all_) {
    if (run.is_settled) continue;
    if (run.script.is_check() && std::exchange(last, run.script.importer) != run.script.importer)
      snapshots_->meters().suspect_anew();
    if (!(is_second_run_ ? run_period(run, Watch::close) : run_first(run))) return false;
    run.has_ended = true;
  }
  return periods_.empty() || take_snapshot();
}

bool SnapshotRun::run_first(CaseRun& run) {
  const Importer* importer = run.script.importer;
  const bool is_varied = !run.script.variations.empty();
  const auto known = times_.find(importer);
  if (is_varied && (known == times_.end() || known->second >= slow_call))
    return run_period(run, Watch::guarded);
  if (run.script.is_check() && has_verb(run.script.lifecycle, Verb::share) &&
      sparing_ != Sparing::nothing && known != times_.end() && known->second >= very_slow_call) {
    run.unchecked.push_back({Why::call_is_slow});
    settle(run, {});
    return true;
  }
  // What may be slow is not run again for a closer look.
  const bool may_be_slow = run.script.calls_users_code() && !is_varied;
  const Clock::time_point start = Clock::now();
  if (!run_period(run, may_be_slow ? Watch::close : Watch::loose)) return false;
  if (run.interpreter.has_refused()) record(run.job, {EventKind::step_refused});
  if (run.lenders.misused()) return true;
  if (!may_be_slow) return !has_moved_counts_ || run_period(run, Watch::close);
  const bool is_quick = (times_[importer] = Clock::now() - start) < slow_call;
  // A later call may take another way, as to a cache that the first has filled.
  const bool has_variations = !importer->entry.variations.empty();
  return (has_variations && !is_quick) || run_period(run, Watch::close);
}

bool SnapshotRun::run_period(CaseRun& run, Watch watch) {
  journal().progress().job = run.job;
  record(run.job, {EventKind::case_begun});
  if (run.script.importer) run.script.importer->use_carrier_only(run.script.uses_carrier_only);
  if (watch == Watch::guarded) {
    begin_period(run, watch);
    journal().progress().looping = false;
    run.guarded.emplace(run.script, run.job, Sparing::nothing).run_steps();
    journal().progress().looping = true;
  } else {
    run_steps(run, watch);
  }
  host_.settle();
  host_.exempt_survivors();
  if (!snapshots_) return true;
  const PeriodEnd end = snapshots_->meters().end_period();
  has_moved_counts_ = end != PeriodEnd::level;
  if (is_second_run_) snapshots_->meters().count_all();
  // An opposite miscount would hide it, and a few more thefts would crash the process.
  return end != PeriodEnd::suspect || take_snapshot();
}

void SnapshotRun::run_steps(CaseRun& run, Watch watch) {
  const std::vector<Step>& steps = run.script.lifecycle.steps;
  // Making a check's arguments is the harness's own work.
  const auto comes_first = [&](std::size_t index) {
    return run.script.is_check() && steps[index].verb == Verb::import_blob;
  };
  // So a result that dangles does no harm here, and hides no loss.
  const auto comes_last = [&](std::size_t index) {
    return run.script.calls_users_code() && steps[index].verb == Verb::drop;
  };
  const auto indices = std::views::iota(std::size_t{0}, steps.size());
  for (const std::size_t index : indices) {
    if (comes_first(index)) run.interpreter.run(index);
  }
  begin_period(run, watch);
  for (const std::size_t index : indices) {
    if (!comes_first(index) && !comes_last(index)) run.interpreter.run(index);
  }
  for (const std::size_t index : indices | std::views::reverse) {
    if (comes_last(index)) run.interpreter.run(index);
  }
}

void SnapshotRun::begin_period(CaseRun& run, Watch watch) {
  if (snapshots_) periods_[snapshots_->meters().begin_period(watch != Watch::loose)] = &run;
}

bool SnapshotRun::take_snapshot() {
  beat();
  for (const SuiteEntry& entry : snapshots_->take()) take_in(entry);
  beat();
  bool is_sound = true;
  for (CaseRun& run : all_) {
    if (run.is_settled) continue;
    std::vector<Sighting> proved = run.sightings;
    if (std::ranges::any_of(proved, is_proved_corruption)) {
      std::erase_if(proved, std::not_fn(is_proved_corruption));
      is_sound = false;
    } else if (run.has_ended && run.lenders.misused()) {
      // The harness then keeps what it lent, and the guarded run reports why.
      proved.clear();
    } else if (!run.has_ended || (!is_second_run_ && (!proved.empty() || run.has_imported))) {
      continue;
    } else if (!run.has_imported) {
      std::erase_if(proved, [&](const Sighting& sighting) {
        return std::ranges::count(run.earlier, sighting.kind, &Sighting::kind) == 0;
      });
    }
    settle(run, proved);
  }
  return is_sound;
}

void SnapshotRun::take_in(const SuiteEntry& entry) {
  for (const MeterState& meter : entry.meters) {
    if (!meter.on) add_once(unchecked_, meter.reason);
  }
  for (const auto& [token, period] : entry.tests) {
    if (const auto run = periods_.find(token); run != periods_.end()) {
      for (const Reason& why : period.unchecked) {
        if (why.kind == Why::imported_in_test && !is_second_run_) {
          run->second->has_imported = true;
        } else {
          add_once(run->second->unchecked, why);
        }
      }
    }
  }
  for (const auto& [tokens, sighting] : entry.sightings) {
    const auto run = periods_.find(tokens.front());
    if (run != periods_.end()) run->second->sightings.push_back(sighting);
  }
}

void SnapshotRun::settle(CaseRun& run, const std::vector<Sighting>& sightings) {
  for (const Sighting& sighting : sightings) {
    const std::string encoded = encode(sighting);
    record(run.job, {.kind = EventKind::sighted, .text = encoded});
  }
  for (const std::vector<Reason>* reasons : {&unchecked_, &run.unchecked}) {
    for (const Reason& why : *reasons) record(run.job, EventKind::unchecked, why);
  }
  record(run.job, {EventKind::case_settled});
  run.is_settled = true;
}

}  // namespace lifetime
