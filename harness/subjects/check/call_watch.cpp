#include "harness/subjects/check/call_watch.hpp"

#include "harness/meters/recorder.hpp"
#include "harness/meters/tool_link.hpp"

namespace lifetime {

using namespace std::chrono_literals;

CallWatch::CallWatch(const Script& script, Interpreter& interpreter, int job, Care care)
    : script_(script),
      caller_(*script.host.caller),
      interpreter_(interpreter),
      job_(job),
      care_(care),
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
  if (step.verb == Verb::drop) results_[step.subject] = {};
  if (step.verb == Verb::share) {
    const Quarantine quarantine;
    interpreter_.run(index);
    look_at(step.result, Occasion::returned);
  } else {
    interpreter_.run(index);
  }
  if (step.verb == Verb::read) script_.host.settle();
  look_at_results(Occasion::other);
}

void CallWatch::run_call(std::size_t index) {
  const Step& step = script_.lifecycle.steps[index];
  Held& result = interpreter_.holders()[step.result];
  const std::string& name = name_of(step.result);
  Clock::duration time{};
  Breach miscount;
  {
    const Quarantine quarantine;
    const Clock::time_point start = Clock::now();
    interpreter_.run(index);
    time = Clock::now() - start;
    const std::string freed = result.live ? caller_.freed_object_in(result.tensor, name) : "";
    if (!freed.empty()) {
      miscount = state(Clause::object_freed, freed);
      abandon(step.result);
    }
    look_at(step.result, Occasion::returned);
  }
  if (interpreter_.was_refused(index) && is_examples(step.subject) && result.live &&
      step.failing_allocation == 0) {
    record(job_, EventKind::given_up,
           Reason{Why::example_raised, caller_.describe_failure(result.tensor)});
    is_slow_ = true;
  }
  if (!miscount) look_at_results(Occasion::called);
  const Breach counted = caller_.count_references(
      result.tensor, name, miscount ? Counting::never : counting_after(step, time));
  if (!miscount) miscount = counted;
  if (miscount) record(job_, EventKind::clause_broken, miscount);
  if (miscount && info_of(miscount.kind).rule == Rule::stolen_reference) {
    for (int holder = 0; holder < std::ssize(results_); ++holder) abandon(holder);
    has_given_up_ = true;
  }
  look_at_results(Occasion::repeated);
}

Counting CallWatch::counting_after(const Step& step, Clock::duration time) {
  if (is_examples(step.subject)) {
    auto& quickest = caller_.quickest.try_emplace(script_.importer, time).first->second;
    quickest = std::min<std::chrono::nanoseconds>(quickest, time);
  }
  // A call that was made to fail would not be the one that is repeated.
  if (step.failing_allocation > 0) return Counting::never;
  if (care_ == Care::confirming) return Counting::past_any_cache;
  const bool is_varied = !script_.tensor.variations.empty();
  if (care_ == Care::full || !is_varied || time < 50ms * slowdown_of(current_tool()))
    return Counting::briefly;
  note_unchecked(Why::call_is_slow);
  is_slow_ = true;
  return Counting::never;
}

/// Only a call with other values or sizes is likely to disturb the result of the examples.
bool CallWatch::is_too_slow_to_vary(const Step& step) const {
  const auto is_telling = [](const Variation& variation) {
    return variation.change == Change::larger || variation.change == Change::other_values;
  };
  const auto quickest = caller_.quickest.find(script_.importer);
  return care_ == Care::quick && step.verb == Verb::call && is_examples(step.subject) &&
         !std::ranges::all_of(script_.tensor.variations, is_telling) &&
         quickest != caller_.quickest.end() &&
         quickest->second > 250ms * slowdown_of(current_tool());
}

void CallWatch::look_at_results(Occasion occasion) {
  for (int holder = 0; holder < std::ssize(results_); ++holder) look_at(holder, occasion);
}

void CallWatch::look_at(int holder, Occasion occasion) {
  const Held& held = interpreter_.holders()[holder];
  if (!held.live || held.exported || is_arguments(holder)) return;
  const Breach breach = results_[holder].look(caller_, held.tensor, name_of(holder), occasion);
  if (!breach) return;
  record(job_, EventKind::clause_broken, breach);
  if (info_of(breach.kind).severity == Severity::error) abandon(holder);
}

/// Dropping it could free something a second time.
void CallWatch::abandon(int holder) {
  if (!has_abandoned_) note({EventKind::abandoned});
  has_abandoned_ = true;
  results_[holder] = {};
  interpreter_.holders()[holder] = {};
}

bool CallWatch::is_arguments(int holder) const {
  return holder != no_holder && is_check(script_.importer->entry) &&
         std::ranges::find(script_.lifecycle.steps, holder, &Step::result)->verb ==
             Verb::import_blob;
}

bool CallWatch::is_examples(int holder) const {
  return is_arguments(holder) &&
         is_example(tensor_named(script_.lifecycle.holders[holder].tensor, script_.tensor));
}

}  // namespace lifetime
