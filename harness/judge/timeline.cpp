#include "harness/judge/timeline.hpp"

#include <map>
#include <set>

namespace lifetime {
namespace {

std::string release_note(const Event& event) {
  if (event.value == release_by::capsule) return "released by the capsule's destructor";
  if (event.value == release_by::caller) return "taken back by the caller";
  const bool wrong = (event.value & release_by::wrong_argument) != 0;
  return text("released{}{}", wrong ? " with the wrong pointer" : "",
              event.on_other_thread ? " on another thread" : "");
}

class Narrator {
 public:
  explicit Narrator(const Lifecycle& lifecycle) : lifecycle_(lifecycle) {}

  std::vector<Moment> narrate(const Observation& observation) {
    for (const Event& event : observation.events) apply(event);
    if (observation.ending != Ending::finished) {
      if (observation.ended_in_loop) begin("(in the loop)");
      say(observation.last_step, observation.how_it_ended);
    }
    return moments_;
  }

 private:
  void begin(const std::string& title) {
    Moment next = moments_.empty() ? Moment{} : moments_.back();
    next.step = title;
    next.notes.clear();
    moments_.push_back(next);
  }

  /// What happens after the last step gets a line of its own.
  Moment& moment_for(int step) {
    const bool after_steps = step == no_step || step >= std::ssize(lifecycle_.steps);
    if (moments_.empty() || (after_steps && !moments_.back().step.starts_with('('))) {
      begin("(settling)");
    }
    return moments_.back();
  }

  void say(int step, const std::string& note) { add_once(moment_for(step).notes, note); }

  void begin_step(const Step& step) {
    begin(step_text(lifecycle_, step));
    Strings& holders = moments_.back().holders;
    if (step.result != no_holder) holders.push_back(name(step.result));
    if (step.verb == Verb::drop) std::erase(holders, name(step.subject));
  }

  void undo_holder(int step) {
    const int result = lifecycle_.steps.at(step).result;
    if (result != no_holder) std::erase(moment_for(step).holders, name(result));
  }

  const std::string& name(std::int64_t holder) const { return lifecycle_.holders.at(holder).name; }

  void on_location(const Event& event) {
    const auto [known, is_new] = locations_.try_emplace(event.value, event.blob);
    if ((!is_new && known->second == event.blob) || role_of(lifecycle_) == Role::producer) return;
    known->second = event.blob;
    say(event.step, name(event.value) + (event.blob == no_blob ? " is a copy" : " is an alias"));
  }

  void apply(const Event& event) {
    using enum EventKind;
    const int step = event.step;
    switch (event.kind) {
      case step_begun: begin_step(lifecycle_.steps.at(step)); break;
      case step_refused:
      case step_skipped:
        say(step, event.kind == step_refused ? "refused: " + event.text : "skipped");
        undo_holder(step);
        break;
      case lent:
        if ((event.value & loan::source_object) != 0) break;
        blobs_.insert(event.blob);
        ++moment_for(step).lent;
        break;
      case released:
        if (!blobs_.contains(event.blob)) break;
        ++moment_for(step).releases;
        say(step, release_note(event));
        break;
      case touched: say(step, event.text + " touched after release"); break;
      case buffer_acquired: say(step, "buffer acquired"); break;
      case buffer_released: say(step, "buffer export ended"); break;
      case capsule_renamed: say(step, "capsule renamed"); break;
      case capsule_not_renamed: say(step, "capsule not renamed"); break;
      case capsule_taken_twice: say(step, "capsule taken again"); break;
      case clause_broken:
      case values_differed: say(step, event.text); break;
      case located: on_location(event); break;
      case looked: say(step, "read through " + event.text); break;
      case values_matched: say(step, "values as lent"); break;
      case export_changed: say(step, text("{}: {}", name(event.value), event.text)); break;
      case holder_dangles: say(step, text("the memory of {} was freed", name(event.value))); break;
      case allocation_failed: say(step, "an allocation failed"); break;
      case exception_lost: say(step, "pending exception lost"); break;
      case owner_alive: say(no_step, name(event.value) + " is still referenced"); break;
      default: break;
    }
  }

  const Lifecycle& lifecycle_;
  std::vector<Moment> moments_;
  /// Without the source objects, which have no deleter.
  std::set<int> blobs_;
  std::map<std::int64_t, int> locations_;
};

}  // namespace

std::vector<Moment> timeline_of(const Lifecycle& lifecycle, const Observation& observation) {
  return Narrator(lifecycle).narrate(observation);
}

}  // namespace lifetime
