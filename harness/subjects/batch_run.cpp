#include "harness/subjects/batch_run.hpp"

#include <cstdlib>
#include <deque>

#include "harness/meters/fault_handler.hpp"
#include "harness/meters/guard_pages.hpp"
#include "harness/meters/handles.hpp"
#include "harness/meters/process_size.hpp"
#include "harness/meters/recorder.hpp"
#include "harness/meters/self_test.hpp"
#include "harness/meters/tool_link.hpp"
#include "harness/model/step_parser.hpp"
#include "harness/subjects/deep_run.hpp"
#include "harness/subjects/exchange/guarded_run.hpp"
#include "harness/subjects/growth/loop_run.hpp"
#include "harness/subjects/snapshot_run.hpp"

namespace lifetime {
namespace {

Sparing sparing_for(const Batch& batch, int job) {
  if (batch.thorough || batch.limits.exact_iterations) return Sparing::nothing;
  return batch.jobs[job].snapshot == Snapshot::too ? Sparing::what_a_snapshot_runs
                                                   : Sparing::repeats;
}

struct CaseRun {
  CaseRun(int job_index, const Script& to_run, const MeterPanel& meters, const Batch& batch)
      : job(job_index),
        script(to_run),
        guarded(script, job, sparing_for(batch, job)),
        loop(script, job, meters, batch) {}

  bool awaits_something() { return guarded.awaits_something() || loop.blobs_out() > 0; }

  /// Another thread may still do something that belongs to the case.
  bool is_unsettled() { return awaits_something() || guarded.is_undecided(); }

  void conclude() {
    guarded.record_living_owners();
    if (loop.blobs_out() > 0) record(job, {EventKind::loop_blobs_kept, no_blob, loop.blobs_out()});
    record(job, {EventKind::case_settled});
  }

  int job;
  Script script;
  GuardedRun guarded;
  LoopRun loop;
};

/// The runner knows that only of the tensors that it sent at the start.
bool is_carried(const Script& script) {
  return !has_verb(script.lifecycle, Verb::import_blob) || script.is_check() ||
         script.importer->carries(script.tensor);
}

std::vector<Lifecycle> lifecycles_of(const Batch& batch) {
  std::vector<Lifecycle> lifecycles;
  lifecycles.reserve(batch.lifecycles.size());
  for (const Strings& steps : batch.lifecycles) lifecycles.push_back(parse_steps(steps));
  return lifecycles;
}

Script script_of(Host& host, const Batch& batch, const std::vector<Lifecycle>& lifecycles,
                 const Job& job) {
  static const Tensor none;
  return {host,
          lifecycles.at(job.lifecycle),
          batch.tensors.empty() ? none : batch.tensors.at(job.tensor),
          job.variations,
          job.importer == no_entry ? nullptr : host.importers.at(job.importer).get(),
          job.exporter == no_entry ? nullptr : host.exporters.at(job.exporter).get(),
          job.carrier_only};
}

[[noreturn]] void end_batch() {
  journal().progress().complete = true;
  _exit(0);
}

[[noreturn]] void take_snapshots(Host& host, const Batch& batch) {
  const std::vector<Lifecycle> lifecycles = lifecycles_of(batch);
  std::vector<Script> scripts;
  scripts.reserve(batch.jobs.size());
  for (const Job& job : batch.jobs) scripts.push_back(script_of(host, batch, lifecycles, job));
  if (batch.jobs.front().snapshot == Snapshot::with_twins) run_with_twins(host, scripts.front(), 0);
  // A snapshot takes no word on this thread's stack for a pointer.
  const auto run = std::make_unique<SnapshotRun>(host, scripts, sparing_for(batch, 0));
  run->run();
  end_batch();
}

class BatchRun {
 public:
  BatchRun(Host& host, Batch batch)
      : host_(host), batch_(std::move(batch)), meters_(host), lifecycles_(lifecycles_of(batch_)) {}

  /// Returns whether a case has reached its `exit` step.
  bool run() {
    for (int job = 0; job < std::ssize(batch_.jobs); ++job) {
      CaseRun& current = begin(job);
      if (!is_carried(current.script)) {
        current.conclude();
      } else if (current.guarded.run_steps()) {
        exiting_.push_back(&current);
      } else if (const bool grew = finish(current);
                 needs_new_process(grew) || current.loop.ended_refusing()) {
        break;
      }
    }
    // What happens from here on may be any case's doing.
    if (batch_.jobs.size() > 1) {
      journal().progress().job = no_job;
      mark_tool_log(no_job, no_step);
    }
    settle_late_cases();
    return !exiting_.empty();
  }

  void run_after_exit() {
    for (CaseRun* run : exiting_) {
      run->guarded.run_after_exit();
      record(run->job, {EventKind::case_settled});
    }
  }

 private:
  CaseRun& begin(int index) {
    const Job& job = batch_.jobs[index];
    const Script script = script_of(host_, batch_, lifecycles_, job);
    if (script.importer) script.importer->use_carrier_only(script.uses_carrier_only);
    install_fault_handler();
    journal().progress().step = no_step;
    journal().progress().job = index;
    record(index, {EventKind::case_begun});
    mark_tool_log(index, no_step);
    return runs_.emplace_back(index, script, meters_, batch_);
  }

  /// Settles and loops the case, and returns whether its loop grew.
  bool finish(CaseRun& run) {
    enter_settling(run);
    host_.settle();
    if (batch_.thorough && run.awaits_something() && wait_for({&run})) {
      record(run.job, {EventKind::settled_late});
    }
    const Job& job = batch_.jobs[run.job];
    run_self_test(run.job, job.self_test);
    if (job.timed_turns > 0 && run.guarded.is_safe_to_loop()) run.loop.time(job.timed_turns);
    const bool grew = loop(run, job.loop);
    enter_settling(run);
    const bool alone = thread_count() == 1;
    if ((run.is_unsettled() && !alone) || (run.awaits_something() && batch_.thorough)) {
      late_.push_back(&run);
      return grew;
    }
    run.conclude();
    if (late_.empty()) host_.exempt_survivors();
    return grew;
  }

  static void enter_settling(const CaseRun& run) {
    journal().progress().step = static_cast<int>(run.script.lifecycle.steps.size());
    mark_tool_log(run.job, no_step);
  }

  bool loop(CaseRun& run, LoopLength length) {
    if (length == LoopLength::none || !run.guarded.is_safe_to_loop() ||
        run.guarded.is_too_slow_to_loop() || tool_has_reported() || journal().has_overflowed())
      return false;
    const Interpreter& guarded = run.guarded.interpreter();
    // What is kept may be the doing of a look, and only a loop that looks tells a cache from a
    // leak.
    if (batch_.thorough && run.guarded.awaits_something()) run.loop.look_as(guarded);
    if (!run.loop.run(length, guarded)) return false;
    const LoopLength longer = batch_.outlasts_caches ? LoopLength::confirming : LoopLength::full;
    if (!may_fill_caches_ || length >= longer) return true;
    may_fill_caches_ = !run.loop.run(longer, guarded);
    return !may_fill_caches_;
  }

  bool wait_for(const std::vector<CaseRun*>& runs) {
    const auto done = [&] { return std::ranges::none_of(runs, &CaseRun::is_unsettled); };
    if (wait_until(host_, patience(batch_.thorough), done)) return true;
    if (batch_.thorough) host_.collect_everything();
    return done();
  }

  /// One wait serves all the cases whose blobs another thread may still release.
  void settle_late_cases() {
    const bool had_reported = tool_has_reported();
    wait_for(late_);
    // The runner then runs each of them alone.
    if (batch_.jobs.size() > 1 && tool_has_reported() && !had_reported) _exit(1);
    for (CaseRun* run : late_) {
      if (!run->is_unsettled()) record(run->job, {EventKind::settled_late});
      run->conclude();
    }
  }

  bool needs_new_process(bool last_loop_grew) const {
    constexpr std::int64_t many_mappings = 10'000;
    const std::int64_t room = batch_.limits.max_memory - resident_at_start_;
    return guarded_blobs_run_short() || journal().progress().used > Journal::capacity / 2 ||
           handles_at_start_.rise() > 0.5 || tool_has_reported() ||
           process_size().resident_bytes - resident_at_start_ > room / 3 ||
           (last_loop_grew && mapping_count() > many_mappings);
  }

  Host& host_;
  Batch batch_;
  MeterPanel meters_;
  std::vector<Lifecycle> lifecycles_;
  std::deque<CaseRun> runs_;
  std::vector<CaseRun*> late_;
  /// They share one shutdown, which can take a second.
  std::vector<CaseRun*> exiting_;
  /// A loop that grows is followed by a longer one, until that grows too: it is one cause then.
  bool may_fill_caches_ = !batch_.thorough;
  HandleMark handles_at_start_;
  std::int64_t resident_at_start_ = process_size().resident_bytes;
};

/// Never destroyed: blobs point into it, and may come back while the process ends.
BatchRun* current_batch = nullptr;

}  // namespace

void run_batch(Host& host, Batch batch) {
  journal().progress().process = getpid();
  start_recording(batch.thorough);
  connect_tool();
  end_forks_of_the_target();
  if (batch.jobs.front().snapshot >= Snapshot::only) take_snapshots(host, batch);
  current_batch = new BatchRun(host, std::move(batch));
  if (!current_batch->run()) end_batch();
  // Registered last, so it runs after the host has ended and before the target's destructors.
  std::atexit([] {
    current_batch->run_after_exit();
    journal().progress().complete = true;
  });
}

}  // namespace lifetime
