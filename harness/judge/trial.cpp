#include "harness/judge/trial.hpp"

#include <csignal>
#include <cstring>

#include "harness/judge/growth.hpp"
#include "harness/judge/ownership.hpp"
#include "harness/judge/sightings.hpp"
#include "harness/judge/timeline.hpp"

namespace lifetime {
namespace {

std::string function_of(const Case& judged, const Step& step) {
  switch (step.verb) {
    case Verb::call:
    case Verb::share:
    case Verb::import_blob: return judged.target->importers.at(judged.importer).function;
    case Verb::export_tensor: return judged.target->exporters.at(judged.exporter).function;
    case Verb::reimport: {
      const Strings& in_turn = judged.target->importers.at(judged.importer).reimporters;
      return in_turn.at(judged.lifecycle->holders[step.subject].reimports % in_turn.size());
    }
    case Verb::make:
    case Verb::view: return name_of(step.verb);
    case Verb::mutate:
    case Verb::operate: return step.call;
    case Verb::read:
    case Verb::drop:
    case Verb::collect:
    case Verb::scope:
    case Verb::leave:
    case Verb::repeat:
    case Verb::end:
    case Verb::exit: break;
  }
  return "";
}

/// The stacks of a tool's report, each under its title.
std::vector<Stack> titled_stacks(const Event& event) {
  constexpr std::size_t most_stacks = 3;
  std::vector<Stack> stacks;
  for (const std::string& line : split(event.stack, '\n')) {
    if (line.starts_with(stack_title_mark)) {
      stacks.push_back({line.substr(1)});
    } else if (!stacks.empty()) {
      stacks.back().frames.push_back(line);
    }
  }
  stacks.resize(std::min(stacks.size(), most_stacks));
  return stacks;
}

/// An abort, a trap or an exit, as opposed to a bad access.
bool is_deliberate(const ViolationDetail& ending) {
  const auto died_of = [&](int signal) { return ending == state(Clause::died_of_signal, signal); };
  return ending.kind == Clause::exited || died_of(SIGABRT) || died_of(SIGILL) || died_of(SIGTRAP);
}

/// An exchange that keeps or frees what it must not leaves a snapshot nothing new to show.
bool explains_sightings(const CaseResult& result, const Observation& observation) {
  const auto is_about_ownership = [](const Violation& violation) {
    return !is_growth(violation.rule) && violation.rule != Rule::crash &&
           (violation.severity == Severity::error || keeps_something(violation.rule));
  };
  return std::ranges::any_of(result.violations, is_about_ownership) ||
         observation.has(EventKind::abandoned);
}

/// Reads from the events what the ownership model leaves aside: steps, loops and the ending.
class Reader {
 public:
  Reader(const Case& judged, Trial& trial) : case_(judged), trial_(trial), result_(trial.result) {}

  void read(const Observation& observation) {
    // A leak in the guarded run explains the blobs that its loop keeps.
    leaked_ = std::ranges::any_of(result_.violations, keeps_something, &Violation::rule);
    for (const Event& event : observation.events) apply(event);
    if (tensors_made_ > 0) result_.facts.push_back(Fact::accepted);
    trial_.grew_when_idle = contains(result_.unchecked, Reason{Why::grows_when_idle}) ||
                            contains(result_.unchecked, Reason{Why::grows_by_immortals}) ||
                            contains(result_.unchecked, Reason{Why::threads_linger});
    judge_loop();
    for (Violation& violation : result_.violations) {
      if (is_growth(violation.rule) || keeps_something(violation.rule))
        violation.held_by = held_by_;
    }
    judge_ending(observation);
    const bool was_refused = contains(result_.facts, Fact::refused);
    if (!lent_ && !was_refused && has_verb(*case_.lifecycle, Verb::import_blob) &&
        !is_check(case_.entry()))
      give_up({Why::never_asked});
    result_.status = given_up_ ? Status::skipped : was_refused ? Status::refused : Status::passed;
    if (given_up_) result_.reason = given_up_;
  }

 private:
  void add(Violation violation, bool in_loop, std::vector<Stack> stacks = {}) {
    violation.in_loop = in_loop;
    violation.stacks = std::move(stacks);
    result_.violations.push_back(std::move(violation));
  }

  bool has_broken(Rule rule) const {
    return std::ranges::count(result_.violations, rule, &Violation::rule) > 0;
  }

  void give_up(Reason why) {
    if (!given_up_) given_up_ = std::move(why);
  }

  bool starts_a_tensor(const Event& event) const {
    return info_of(case_.lifecycle->steps.at(event.step).verb).starts_a_tensor();
  }

  void on_step(const Event& event) {
    const Step& step = case_.lifecycle->steps.at(event.step);
    const std::string function = function_of(case_, step);
    // The first half of a re-import may be at fault by itself.
    const int exporter = step.verb == Verb::reimport ? exporter_of_reimport(case_) : no_entry;
    if (exporter != no_entry)
      trial_.uses.push_back({event.step, case_.target->exporters[exporter].function, exporter});
    const auto call = std::ranges::find(case_.target->calls, step.call, &Call::name);
    const bool hazard = call != case_.target->calls.end() && call->hazard;
    if (!function.empty())
      trial_.uses.push_back({event.step, function, no_entry, hazard, step.verb == Verb::reimport});
    if (starts_a_tensor(event)) ++tensors_made_;
  }

  /// The step calls what a function has returned, which may well need arguments.
  bool calls_a_result(const Event& event) const {
    const std::vector<Step>& steps = case_.lifecycle->steps;
    const Step& step = steps.at(event.step);
    return step.verb == Verb::call &&
           (!is_check(case_.entry()) ||
            std::ranges::find(steps, step.subject, &Step::result)->verb != Verb::import_blob);
  }

  void on_giving_up(const Event& event) {
    const Reason reason = event.statement<Why>();
    if (reason.kind == Why::example_raised) add_once(result_.facts, Fact::example_raised);
    if (reason.kind == Why::began_to_refuse) add_once(result_.facts, Fact::began_to_refuse);
    give_up(reason);
  }

  void on_refusal(const Event& event) {
    if (calls_a_result(event)) {
      add_once(result_.unchecked, {Why::callable_raised, event.statement<Why>().fields});
      return;
    }
    if (starts_a_tensor(event)) --tensors_made_;
    if (contains(result_.facts, Fact::refused)) return;
    result_.facts.push_back(Fact::refused);
    result_.reason = event.statement<Why>();
    result_.reason.fields.insert(result_.reason.fields.begin(), trial_.uses.back().function);
  }

  void on_sample(const Event& event) {
    if (event.text.size() != sizeof(Sample)) return;
    std::memcpy(static_cast<void*>(&loop_.samples.emplace_back()), event.text.data(),
                sizeof(Sample));
  }

  void on_tool_report(const Event& event) {
    Violation reported = violation_of(event.statement<Clause>(), std::max(event.step, no_step));
    if (!has_broken(reported.rule))
      add(std::move(reported), event.step == in_loop_step, titled_stacks(event));
  }

  void apply(const Event& event) {
    using enum EventKind;
    switch (event.kind) {
      case case_begun: result_.exchanges = 1; break;
      case step_begun: on_step(event); break;
      case step_skipped:
        std::erase_if(trial_.uses, [&](const Use& use) { return use.step == event.step; });
        break;
      case step_refused: on_refusal(event); break;
      case looked:
        trial_.uses.push_back({event.step, event.text, static_cast<int>(event.value)});
        break;
      case lent: lent_ = lent_ || (event.value & loan::source_object) == 0; break;
      case unchecked: add_once(result_.unchecked, event.statement<Why>()); break;
      case given_up: on_giving_up(event); break;
      case loop_begun: loop_ = {static_cast<LoopLength>(event.value)}; break;
      case sampled: on_sample(event); break;
      case loop_upset: loop_ = {}; break;
      case loop_length_given: is_length_given_ = true; break;
      case loop_ended: result_.exchanges += event.value; break;
      case leak_site: leak_site_ = {stack_of(event, allocation_title)}; break;
      case holder_found: held_by_ = event.text; break;
      case handles_named: handle_name_ = event.text; break;
      case signalled: signal_stack_ = {stack_of(event, "at the signal")}; break;
      case allocation_failed: out_of_memory_in_ = event.step; break;
      case tool_report: on_tool_report(event); break;
      case leaks_checked: leaks_checked_ = true; break;
      case loop_blobs_kept:
        if (!leaked_) add(violation_of(state(Clause::loop_kept_blobs, event.value)), true);
        break;
      case released_again_in_loop:
        add(violation_of({Clause::loop_released_twice}), true, {stack_of(event, "release 2")});
        break;
      default: break;
    }
  }

  void judge_loop() {
    if (loop_.samples.empty() || trial_.grew_when_idle) return;
    if (loop_.length == LoopLength::confirming && !is_length_given_ &&
        is_too_short_to_tell(loop_, case_.tensor ? *case_.tensor : Tensor{},
                             is_pair(case_.target->name)))
      return add_once(result_.unchecked, {Why::growth_open});
    Growth growth = growth_of(loop_);
    const bool lends_at_every_turn = !has_verb(*case_.lifecycle, Verb::repeat);
    trial_.most_kept = std::ranges::max(loop_.samples, {}, &Sample::blobs_out).blobs_out;
    trial_.blobs_level_off = lends_at_every_turn && growth.blobs != Trend::rising;
    trial_.heap_levels_off = lends_at_every_turn && growth.memory == Trend::flat &&
                             loop_.samples.back().heap_blocks != 0;
    trial_.growth_is_masked = growth.is_masked;
    if (loop_.length == LoopLength::screen && !growth.detail) {
      if (!growth.is_masked) result_.facts.push_back(Fact::screened);
      return;
    }
    result_.loop = loop_;
    const bool is_open =
        growth.blobs == Trend::open || (growth.memory == Trend::open && !growth.is_masked);
    if (is_open && loop_.length == LoopLength::confirming)
      add_once(result_.unchecked, {Why::growth_open});
    if (!growth.detail) return;
    if (!handle_name_.empty()) growth.detail.fields.push_back(handle_name_);
    if (!leaks_checked_) {
      add(violation_of(growth.detail), true, leak_site_);
    } else if (!has_broken(Rule::heap_growth)) {
      // The tool has the last word: under it, loops are too short to outlast a cache.
      add_once(result_.unchecked, {Why::growth_reachable});
    }
  }

  void judge_ending(const Observation& observation) {
    if (observation.ending == Ending::out_of_memory) give_up({Why::stopped_at_max_memory});
    if (observation.ending == Ending::killed_for_memory) give_up({Why::killed_for_memory});
    if (observation.ending == Ending::journal_full) give_up({Why::journal_full});
    if (observation.ending != Ending::crashed && observation.ending != Ending::hung) return;
    if (is_deliberate(observation.how_it_ended) && out_of_memory_in_ &&
        (observation.ended_in_loop || observation.last_step == out_of_memory_in_)) {
      result_.facts.push_back(Fact::aborted);
      give_up({Why::aborts_without_memory});
      return;
    }
    add(violation_of(observation.how_it_ended, observation.last_step), observation.ended_in_loop,
        signal_stack_);
    result_.violations.back().output = observation.last_output;
  }

  const Case& case_;
  Trial& trial_;
  CaseResult& result_;
  Loop loop_;
  Reason given_up_;
  std::vector<Stack> leak_site_;
  std::string held_by_;
  std::string handle_name_;
  std::vector<Stack> signal_stack_;
  int tensors_made_ = 0;
  bool leaked_ = false;
  bool leaks_checked_ = false;
  bool is_length_given_ = false;
  /// The step in which an allocation was made to fail.
  std::optional<int> out_of_memory_in_;
  bool lent_ = false;
};

}  // namespace

Trial skipped_trial(const Case& skipped, Reason reason) {
  return {.result = {.target = skipped.target->name,
                     .path = id_of(skipped.entry()),
                     .lifecycle = skipped.lifecycle->name,
                     .tensor = skipped.input_name(),
                     .role = role_of(*skipped.lifecycle),
                     .status = Status::skipped,
                     .reason = std::move(reason)},
          .input = skipped.input_legality()};
}

Trial judge_trial(const Case& judged, const Observation& observation, bool keep_timeline) {
  Trial trial = skipped_trial(judged, {});
  CaseResult& result = trial.result;
  OwnershipVerdict ownership = judge_ownership(judged, observation);
  result.violations = std::move(ownership.violations);
  result.facts = std::move(ownership.facts);
  Reader(judged, trial).read(observation);

  for (const Use& use : trial.uses) add_once(result.functions, use.function);
  if (judged.entry().opaque || !explains_sightings(result, observation)) {
    add_sightings_of_case(result.violations, observation.sightings);
    if (observation.has_snapshot) result.facts.push_back(Fact::snapshot);
  }
  for (Violation& violation : result.violations) {
    std::erase_if(violation.stacks, [](const Stack& stack) { return stack.frames.empty(); });
    const std::vector<Use> suspects = suspects_of(violation, trial.uses);
    violation.function = suspects.empty() ? judged.entry().function : suspects.back().function;
  }
  if (result.violations.empty()) trial.uses = std::vector<Use>();
  if (keep_timeline || !result.violations.empty() ||
      contains(result.facts, Fact::released_on_failure)) {
    result.timeline = timeline_of(*judged.lifecycle, observation);
  }
  return trial;
}

std::vector<Use> suspects_of(const Violation& violation, const std::vector<Use>& uses) {
  std::vector<Use> suspects;
  std::optional<Use> certain;
  for (const Use& use : uses) {
    if (violation.step != no_step && use.step > violation.step) break;
    if (use.look != no_entry && is_shown_by_reading(violation.rule)) continue;
    if (use.step == violation.step && !is_shown_by_reading(violation.rule)) certain = use;
    const auto is_same = [&](const Use& other) {
      return other.function == use.function && (use.look == no_entry || other.look == use.look);
    };
    // An import may fail only on memory that comes back to it, so it is a suspect once more.
    const bool is_back = use.takes_an_export && !suspects.empty() && !is_same(suspects.back());
    if (is_back || std::ranges::none_of(suspects, is_same)) suspects.push_back(use);
  }
  return certain ? std::vector{*certain} : suspects;
}

int exporter_of_reimport(const Case& subject) {
  if (is_pair(subject.target->name)) return no_entry;
  const std::vector<Entry>& exporters = subject.target->exporters;
  const std::string& path = subject.target->importers.at(subject.importer).path;
  const auto first = std::ranges::find(exporters, path, &Entry::path);
  return first == exporters.end() ? subject.exporter : static_cast<int>(first - exporters.begin());
}

}  // namespace lifetime
