#include "harness/judge/case_verdict.hpp"

#include <cstring>

#include "harness/judge/causes.hpp"
#include "harness/judge/growth.hpp"
#include "harness/judge/ownership.hpp"
#include "harness/judge/timeline.hpp"

namespace lifetime {
namespace {

using enum Rule;

/// An illegal descriptor excuses anything; one that no consumer could copy excuses giving up.
void excuse_odd_input(const Tensor& tensor, Violation& violation) {
  const Legality kind = legality(tensor);
  const bool gave_up = violation.rule == crash || violation.rule == hang;
  if (violation.severity == Severity::error &&
      (kind == Legality::illegal || (kind == Legality::extreme && gave_up))) {
    violation.severity = Severity::warning;
    violation.odd_input = true;
  }
}

std::string function_of(const Case& judged, const Step& step) {
  switch (step.verb) {
    case Verb::import_blob: return judged.target->importers.at(judged.importer).function;
    case Verb::export_tensor: return judged.target->exporters.at(judged.exporter).function;
    case Verb::reimport: {
      const Strings& in_turn = judged.target->importers.at(judged.importer).reimporters;
      return in_turn.at(judged.lifecycle->holders[step.subject].reimports % in_turn.size());
    }
    case Verb::make:
    case Verb::view: return name_of(step.verb);
    default: return step.call;
  }
}

std::string growth_detail(Rule rule) {
  if (rule == deferred_release) return "the library's counter rises until a collection runs";
  return text("{} rose throughout the loop",
              rule == heap_growth ? "the live heap" : "the process's size");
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

/// Reads from the events what the ownership model leaves aside: steps, loops and the ending.
class Reader {
 public:
  Reader(const Case& judged, Verdict& verdict)
      : case_(judged), result_(verdict.result), uses_(verdict.uses) {}

  void read(const Observation& observation) {
    // A leak in the guarded run explains the blobs that its loop keeps.
    leaked_ = std::ranges::any_of(result_.violations, [](const Violation& violation) {
      return violation.rule == missed_release || violation.rule == owner_leak;
    });
    for (const Event& event : observation.events) apply(event);
    if (tensors_made_ > 0) result_.facts.push_back(Fact::accepted);
    judge_loop();
    judge_ending(observation);
  }

  bool was_asked_for_a_blob() const {
    return lent_ || !has_verb(*case_.lifecycle, Verb::import_blob);
  }

 private:
  void add(Violation violation) { result_.violations.push_back(std::move(violation)); }

  bool starts_a_tensor(const Event& event) const {
    const Verb verb = case_.lifecycle->steps.at(event.step).verb;
    return verb == Verb::import_blob || verb == Verb::make;
  }

  void on_step(const Event& event) {
    const Step& step = case_.lifecycle->steps.at(event.step);
    const std::string function = function_of(case_, step);
    if (step.verb == Verb::reimport && case_.exporter != no_entry && !is_pair(case_.target->name)) {
      // Its first half is an export, which may be at fault by itself.
      uses_.push_back(
          {event.step, case_.target->exporters[case_.exporter].function, case_.exporter});
    }
    if (!function.empty()) uses_.push_back({event.step, function});
    if (starts_a_tensor(event)) ++tensors_made_;
  }

  void on_refusal(const Event& event) {
    if (starts_a_tensor(event)) --tensors_made_;
    if (contains(result_.facts, Fact::refused)) return;
    result_.facts.push_back(Fact::refused);
    result_.reason = text("{}: {}", uses_.back().function, event.text);
  }

  void on_sample(const Event& event) {
    if (event.text.size() != sizeof(Sample)) return;
    std::memcpy(static_cast<void*>(&loop_.samples.emplace_back()), event.text.data(),
                sizeof(Sample));
  }

  void on_tool_report(const Event& event) {
    const Violation reported{.rule = static_cast<Rule>(event.value),
                             .step = std::max(event.step, no_step),
                             .in_loop = event.step == in_loop_step,
                             .detail = event.text,
                             .stacks = titled_stacks(event)};
    if (std::ranges::count(result_.violations, reported.rule, &Violation::rule) == 0) add(reported);
  }

  void apply(const Event& event) {
    using enum EventKind;
    switch (event.kind) {
      case case_begun: result_.exchanges = 1; break;
      case step_begun: on_step(event); break;
      case step_skipped:
        std::erase_if(uses_, [&](const Use& use) { return use.step == event.step; });
        break;
      case step_refused: on_refusal(event); break;
      case looked: uses_.push_back({event.step, event.text, static_cast<int>(event.value)}); break;
      case lent: lent_ = lent_ || (event.value & loan::source_object) == 0; break;
      case unchecked: add_once(result_.unchecked, event.text); break;
      case loop_begun: loop_ = {static_cast<LoopLength>(event.value)}; break;
      case sampled: on_sample(event); break;
      case loop_ended: result_.exchanges += event.value; break;
      case leak_site: leak_site_ = {stack_of(event, "allocation")}; break;
      case signalled: signal_stack_ = {stack_of(event, "at the signal")}; break;
      case allocation_failed: out_of_memory_in_ = event.step; break;
      case abandoned:
        result_.unchecked.emplace_back(
            "releases: a failed re-import left it open who has the export");
        break;
      case tool_report: on_tool_report(event); break;
      case leaks_checked: leaks_checked_ = true; break;
      case loop_blobs_kept:
        if (leaked_) break;
        add({.rule = missed_release,
             .in_loop = true,
             .detail = text("the loop left {} unreleased", counted(event.value, "blob"))});
        break;
      case released_again_in_loop:
        add({.rule = double_release,
             .in_loop = true,
             .detail = "a blob of the loop was released twice",
             .stacks = {stack_of(event, "release 2")}});
        break;
      default: break;
    }
  }

  void judge_loop() {
    if (loop_.samples.empty()) return;
    const std::optional<Rule> growth = steady_growth(loop_.samples);
    // A screen only picks suspects for a full loop.
    if (loop_.length <= LoopLength::screen) {
      if (!growth) result_.facts.push_back(Fact::screened);
      return;
    }
    result_.loop = loop_;
    if (!growth || !is_growth(*growth)) return;
    if (leaks_checked_) {
      // The tool has the last word: under it, loops are too short to outlast a cache.
      if (std::ranges::count(result_.violations, heap_growth, &Violation::rule) > 0) return;
      result_.unchecked.emplace_back(
          "growth of memory that is still reachable: run without --under");
      return;
    }
    add({.rule = *growth, .in_loop = true, .detail = growth_detail(*growth), .stacks = leak_site_});
  }

  void judge_ending(const Observation& observation) {
    if (observation.ending != Ending::crashed && observation.ending != Ending::hung) return;
    if (observation.ending == Ending::crashed && out_of_memory_in_ &&
        (observation.ended_in_loop || observation.last_step == out_of_memory_in_)) {
      result_.facts.push_back(Fact::aborted);
      return;
    }
    add({.rule = observation.ending == Ending::crashed ? crash : hang,
         .step = observation.last_step,
         .in_loop = observation.ended_in_loop,
         .detail = observation.how_it_ended,
         .stacks = signal_stack_,
         .output = observation.last_output});
  }

  const Case& case_;
  CaseResult& result_;
  std::vector<Use>& uses_;
  Loop loop_;
  std::vector<Stack> leak_site_;
  std::vector<Stack> signal_stack_;
  int tensors_made_ = 0;
  bool leaked_ = false;
  bool leaks_checked_ = false;
  /// The step in which an allocation was made to fail.
  std::optional<int> out_of_memory_in_;
  bool lent_ = false;
};

}  // namespace

CaseResult skipped_case(const Case& skipped, std::string reason) {
  return {.target = skipped.target->name,
          .path = id_of(skipped.entry()),
          .lifecycle = skipped.lifecycle->name,
          .tensor = skipped.tensor->name,
          .role = role_of(*skipped.lifecycle),
          .status = Status::skipped,
          .reason = std::move(reason)};
}

Verdict judge_case(const Case& judged, const Observation& observation, bool keep_timeline) {
  Verdict verdict{skipped_case(judged, "")};
  CaseResult& result = verdict.result;
  OwnershipVerdict ownership = judge_ownership(judged, observation);
  result.violations = std::move(ownership.violations);
  result.facts = std::move(ownership.facts);
  Reader reader(judged, verdict);
  reader.read(observation);
  for (const Use& use : verdict.uses) add_once(result.functions, use.function);

  keep_causes(result.violations);
  for (Violation& violation : result.violations) {
    excuse_odd_input(*judged.tensor, violation);
    std::erase_if(violation.stacks, [](const Stack& stack) { return stack.frames.empty(); });
    const std::vector<Use> suspects = suspects_of(violation, verdict.uses);
    violation.function = suspects.empty() ? judged.entry().function : suspects.back().function;
  }
  update_status(result);
  if (result.status != Status::failed && observation.ending == Ending::out_of_memory) {
    result.status = Status::skipped;
    result.reason = observation.how_it_ended;
  } else if (result.status != Status::failed && contains(result.facts, Fact::aborted)) {
    result.status = Status::skipped;
    result.reason = "the target ends the process when an allocation fails";
  } else if (result.status == Status::passed && !reader.was_asked_for_a_blob()) {
    result.status = Status::skipped;
    result.reason = "the target never asked the source object for the tensor";
  }
  if (keep_timeline || !result.violations.empty() ||
      contains(result.facts, Fact::released_on_failure)) {
    result.timeline = timeline_of(*judged.lifecycle, observation);
  }
  return verdict;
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
    if (std::ranges::none_of(suspects, is_same)) suspects.push_back(use);
  }
  return certain ? std::vector{*certain} : suspects;
}

void update_status(CaseResult& result) {
  result.status = !result.violations.empty()              ? Status::failed
                  : contains(result.facts, Fact::refused) ? Status::refused
                                                          : Status::passed;
}

}  // namespace lifetime
