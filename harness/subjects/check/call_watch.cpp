#include "harness/subjects/check/call_watch.hpp"

#include "harness/meters/recorder.hpp"
#include "harness/meters/tool_link.hpp"

namespace lifetime {
namespace {

using namespace std::chrono_literals;

/// Of each check, on its own examples.
std::map<const Importer*, Clock::duration> quickest_calls;

}  // namespace

CallWatch::CallWatch(const Script& script, Interpreter& interpreter, int job, Sparing sparing)
    : script_(script),
      caller_(*script.host.caller),
      interpreter_(interpreter),
      job_(job),
      sparing_(sparing),
      results_(script.lifecycle.holders.size()) {}

void CallWatch::run_step(std::size_t index) {
  const Step& step = script_.lifecycle.steps[index];
  if (!has_given_up_ && is_too_slow_to_vary(step)) {
    record(job_, EventKind::given_up, Reason{Why::too_slow_to_vary});
    has_given_up_ = is_slow_ = true;
  }
  if (has_given_up_ && step.verb != Verb::drop) return;
  if (!interpreter_.can_run(step)) return interpreter_.run(index);
  const bool is_import = step.verb == Verb::import_blob;
  if (step.verb == Verb::call || (is_import && !is_arguments(step.result))) return run_call(index);
  // Lending runs no code of the check's.
  if (is_import) return interpreter_.run(index);
  if (step.verb == Verb::drop) results_[step.subject] = {};
  if (step.verb == Verb::share) {
    const Quarantine quarantine;
    interpreter_.run(index);
    look_at(step.result, Occasion::returned);
  } else {
    interpreter_.run(index);
  }
  if (step.verb == Verb::read) script_.host.settle();
  look_at_results(step.verb == Verb::drop && is_arguments(step.subject) ? Occasion::dropped
                                                                        : Occasion::other);
}

void CallWatch::run_call(std::size_t index) {
  const Step& step = script_.lifecycle.steps[index];
  Held& result = interpreter_.holders()[step.result];
  const std::string& name = name_of(step.result);
  Clock::duration time{};
  std::string freed;
  {
    const Quarantine quarantine;
    const Clock::time_point start = Clock::now();
    interpreter_.run(index);
    time = Clock::now() - start;
    if (result.live) freed = caller_.freed_object_in(result.tensor, name);
    if (!freed.empty()) abandon(step.result);
    look_at(step.result, Occasion::returned);
  }
  if (interpreter_.was_refused(index) && is_examples(step.subject) && result.live &&
      step.failing_allocation == 0) {
    record(job_, EventKind::given_up,
           Reason{Why::example_raised, caller_.describe_failure(result.tensor)});
    is_slow_ = true;
  }
  if (!freed.empty()) {
    note_broken(Clause::object_freed, freed);
    for (int holder = 0; holder < std::ssize(results_); ++holder) abandon(holder);
    has_given_up_ = true;
    return;
  }
  look_at_results(Occasion::called);
  note_time(step, time);
  if (interpreter_.was_refused(index) && result.live && works_while_arguments_live(step)) {
    note_broken(Clause::result_fails_later, name_of(step.subject),
                caller_.describe_failure(result.tensor).front());
  }
}

void CallWatch::note_time(const Step& step, Clock::duration time) {
  if (is_examples(step.subject)) {
    auto& quickest = quickest_calls.try_emplace(script_.importer, time).first->second;
    quickest = std::min(quickest, time);
  }
  const bool is_main_loop = script_.variations.empty() && !has_verb(script_.lifecycle, Verb::share);
  const bool is_quick =
      time < (script_.is_check() && script_.variations.empty() ? very_slow_call : slow_call) *
                 slowdown_of(current_tool());
  if (sparing_ == Sparing::nothing || is_main_loop || is_quick) return;
  note_unchecked(Why::call_is_slow);
  is_slow_ = true;
}

/// For a step that calls a check's result and fails: makes both calls again, with new arguments.
bool CallWatch::works_while_arguments_live(const Step& step) {
  const std::vector<Step>& steps = script_.lifecycle.steps;
  const auto maker_of = [&](int holder) -> std::size_t {
    return std::ranges::find(steps, holder, &Step::result) - steps.begin();
  };
  if (step.verb != Verb::call || step.failing_allocation > 0) return false;
  const int arguments = steps[maker_of(step.subject)].subject;
  if (!is_arguments(arguments) || interpreter_.holders()[arguments].live) return false;

  Journal::Progress& progress = journal().progress();
  const int running = progress.step;
  // As in a loop, the steps record nothing.
  progress.looping = true;
  if (!spare_lenders_)
    spare_lenders_.emplace(no_job, script_.lifecycle, script_.tensor, Backing::heap);
  Interpreter again(script_, *spare_lenders_);
  again.run(maker_of(arguments));
  again.run(maker_of(step.subject));
  progress.looping = false;
  const std::span<Held> holders = again.holders();
  bool works = false;
  if (holders[step.subject].live && caller_.can_call(holders[step.subject].tensor)) {
    const Answer<Handle> answer = caller_.call(holders[step.subject].tensor);
    works = !answer.refusal;
    if (answer.value) script_.host.drop(answer.value);
  }
  for (const int holder : {step.subject, arguments}) {
    if (holders[holder].live) script_.host.drop(holders[holder].tensor);
  }
  progress.step = running;
  return works;
}

bool CallWatch::is_too_slow_to_vary(const Step& step) const {
  const auto calls_check = [&](const Step& one) {
    return one.verb == Verb::call && is_arguments(one.subject);
  };
  const auto quickest = quickest_calls.find(script_.importer);
  const std::vector<Variation>& variations = script_.variations;
  if (sparing_ == Sparing::nothing || !calls_check(step) || variations.empty() ||
      quickest == quickest_calls.end() || quickest->second < 250ms * slowdown_of(current_tool()))
    return false;
  const std::vector<Step>& steps = script_.lifecycle.steps;
  if (std::ranges::count_if(steps, calls_check) == 1)
    return sparing_ == Sparing::what_a_snapshot_runs;
  // Only a call with other values or sizes is likely to disturb an earlier one.
  const auto is_telling = [](const Variation& variation) {
    return variation.change == Change::larger || variation.change == Change::other_values;
  };
  return !std::ranges::all_of(variations, is_telling) ||
         std::ranges::count(steps, Verb::import_blob, &Step::verb) == 1;
}

void CallWatch::look_at_results(Occasion occasion) {
  for (int holder = 0; holder < std::ssize(results_); ++holder) look_at(holder, occasion);
}

void CallWatch::look_at(int holder, Occasion occasion) {
  const Held& held = interpreter_.holders()[holder];
  if (!held.live || held.exported || is_arguments(holder)) return;
  const ViolationDetail detail =
      results_[holder].look(caller_, held.tensor, name_of(holder), occasion);
  if (!detail) return;
  record(job_, EventKind::clause_broken, detail);
  if (info_of(detail.kind).severity == Severity::error) abandon(holder);
}

/// Dropping it could free something a second time.
void CallWatch::abandon(int holder) {
  if (!has_abandoned_) note({EventKind::abandoned});
  has_abandoned_ = true;
  results_[holder] = {};
  interpreter_.holders()[holder] = {};
}

bool CallWatch::is_arguments(int holder) const {
  return holder != no_holder && script_.is_check() &&
         std::ranges::find(script_.lifecycle.steps, holder, &Step::result)->verb ==
             Verb::import_blob;
}

bool CallWatch::is_examples(int holder) const {
  return is_arguments(holder) && script_.variations_in(holder).empty();
}

}  // namespace lifetime
