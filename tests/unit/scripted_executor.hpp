#pragma once

#include "harness/judge/growth.hpp"
#include "harness/model/step_parser.hpp"
#include "harness/run/executor/snapshot_executor.hpp"
#include "harness/run/inquiry/inquiry.hpp"
#include "harness/run/inquiry/summary.hpp"
#include "harness/run/plan/plan.hpp"
#include "harness/run/wire/suite_journal.hpp"

namespace lifetime {

/// One run of a task, as a script sees it. It begins as a run on a correct library.
class Scene {
 public:
  Scene(const Task& given, const Round& round)
      : task(given),
        is_alone(round.thorough),
        caches_are_full(round.outlasts_caches),
        is_snapshot(given.snapshot == Snapshot::only) {}

  Scene(const Scene&) = delete;
  Scene& operator=(const Scene&) = delete;
  Scene(Scene&&) = delete;
  Scene& operator=(Scene&&) = delete;

  bool has(Verb verb) const { return has_verb(*task.subject.lifecycle, verb); }
  bool is_on(std::string_view tensor) const { return task.subject.tensor->name == tensor; }

  void breaks(Clause clause, int step = no_step) {
    extra_.push_back({.kind = EventKind::clause_broken,
                      .step = step,
                      .text = packed({"t"}),
                      .code = static_cast<std::uint8_t>(clause)});
  }
  void gives_up() {
    extra_.push_back(
        {.kind = EventKind::given_up, .code = static_cast<std::uint8_t>(Why::never_asked)});
  }
  void shows(Sight kind) {
    if (is_snapshot)
      extra_.push_back(
          {.kind = EventKind::sighted, .text = encode(Sighting{.kind = kind, .count = 1})});
  }
  void records(EventKind kind) { extra_.push_back({kind}); }

  Observation observe() const {
    Observation seen{{{EventKind::case_begun}}};
    const std::vector<Step>& steps = task.subject.lifecycle->steps;
    for (int index = 0; index < std::ssize(steps) && !is_snapshot; ++index) {
      seen.events.push_back({EventKind::step_begun, index});
      if (steps[index].verb != Verb::import_blob) continue;
      seen.events.push_back({EventKind::lent, index, index});
      if (releases) seen.events.push_back({EventKind::released, index, index});
    }
    seen.events.insert(seen.events.end(), extra_.begin(), extra_.end());
    if (task.loop != LoopLength::none) add_loop(seen);
    seen.is_tainted = is_tainted;
    if (crashes_in_loop && task.loop != LoopLength::none) {
      seen.ending = Ending::crashed;
      seen.ended_in_loop = true;
      seen.how_it_ended = state(Clause::exited, 1);
    } else {
      seen.events.push_back({EventKind::case_settled});
    }
    return seen;
  }

  const Task& task;
  bool is_alone;
  bool caches_are_full;
  bool is_snapshot;
  bool releases = true;
  bool is_tainted = false;
  bool crashes_in_loop = false;
  /// After that many turns.
  std::function<std::int64_t(std::int64_t)> blobs_kept = [this](auto turns) {
    return releases ? 0 : turns;
  };
  std::function<std::int64_t(std::int64_t)> heap_blocks = [](auto) { return 0; };

 private:
  void add_loop(Observation& seen) const {
    Loop loop{task.loop};
    seen.events.push_back({.kind = EventKind::loop_begun, .value = static_cast<int>(task.loop)});
    for (std::int64_t turns = 0; goes_on(loop, {});) {
      turns += next_window(loop, Limits{}.iterations);
      loop.samples.push_back(
          {turns, blobs_kept(turns), 1000 + blobs_kept(turns) + heap_blocks(turns)});
      seen.events.push_back(
          {.kind = EventKind::sampled,
           .text = {reinterpret_cast<const char*>(&loop.samples.back()), sizeof(Sample)}});
    }
  }

  std::vector<Event> extra_;
};

/// The twin of `Pool`: a script says what each task shows.
class ScriptedExecutor : public Executor {
 public:
  explicit ScriptedExecutor(std::function<void(Scene&)> script) : script_(std::move(script)) {}

  void run(const Round& round) override {
    for (std::size_t index = 0; index < round.tasks.size() && log.size() < interrupted_after;
         ++index) {
      if (round.skips(index)) continue;
      Scene scene(round.tasks[index], round);
      script_(scene);
      log.push_back(text("{}{}",
                         round.thorough      ? "alone "
                         : scene.is_snapshot ? "snapshot "
                                             : "",
                         round.tasks[index].subject.id()));
      round.observed(index, scene.observe());
    }
  }

  /// The ids of the cases that were run alone.
  Strings run_alone() const {
    Strings ids;
    for (const std::string& line : log) {
      if (line.starts_with("alone ")) ids.push_back(line.substr(6));
    }
    return ids;
  }

  Strings log;
  std::size_t interrupted_after = SIZE_MAX;

 private:
  std::function<void(Scene&)> script_;
};

/// A small target and catalogue, and the whole way from their plan to a run.
struct Bench {
  Bench() {
    for (const auto& [name, description] : {std::pair("vector", "float32[4]"),
                                            {"matrix", "float32[2,3]"},
                                            {"bytes", "int8[4]"},
                                            {"negative", "float32[-1]"}}) {
      Tensor& tensor = catalogue.tensors.emplace_back(parse_tensor(description));
      tensor.name = name;
      tensor.groups = {tensor.name == "negative" ? "odd" : "core"};
      target.importers[0].carries.emplace_back(name);
    }
    add("drop", {"t = import", "drop t"}).tensors = "all";
    add("view", {"t = import", "v = view t", "drop t", "drop v"});
    add("export", {"t = import", "v = view t", "e = export v", "drop t", "drop v", "drop e"});
  }

  Lifecycle& add(const char* name, const Strings& steps) {
    Lifecycle& lifecycle = catalogue.lifecycles.emplace_back(parse_steps(steps));
    lifecycle.name = name;
    return lifecycle;
  }

  /// Only the cases for which `is_selected` holds, by their place in the plan.
  Evidence gather(
      ScriptedExecutor& executor,
      const std::function<bool(std::size_t)>& is_selected = [](auto) { return true; }) const {
    std::vector<Task> tasks = plan_cases(target, catalogue).tasks;
    std::size_t place = 0;
    std::erase_if(tasks, [&](const Task&) { return !is_selected(place++); });
    SnapshotExecutor with_snapshots(executor);
    Evidence evidence{{.targets = {{.name = target.name, .paths = {{"p"}}}}},
                      run_first(with_snapshots, tasks)};
    for (const Tensor& tensor : catalogue.tensors)
      evidence.frame.tensors.push_back(scenario_of(tensor));
    for (const Task& task : tasks)
      add_scenarios(evidence.frame, {.lifecycles = {scenario_of(*task.subject.lifecycle)}});
    blame_and_confirm({with_snapshots, tasks, evidence});
    evidence.frame.interrupted = executor.log.size() >= executor.interrupted_after;
    return evidence;
  }

  Run run(const std::function<void(Scene&)>& script) const {
    ScriptedExecutor executor(script);
    return decide(gather(executor));
  }

  Abilities target{.name = "t",
                   .importers = {{.path = "p", .function = "take"}},
                   .exporters = {{.path = "p", .function = "give"}},
                   .verbs = {Verb::view, Verb::exit}};
  Catalogue catalogue;
};

/// Each finding as "SEVERITY RULE FUNCTION".
inline Strings keys_of(const Run& run) {
  Strings keys;
  for (const Finding& finding : run.findings)
    keys.push_back(text("{} {} {}", name_of(finding.key.severity), name_of(finding.key.rule),
                        finding.key.function));
  return keys;
}

}  // namespace lifetime
