#include "harness/judge/timeline.hpp"

#include <map>
#include <set>

namespace lifetime {
namespace {

class Narrator {
 public:
  explicit Narrator(const Lifecycle& lifecycle) : lifecycle_(lifecycle) {}

  std::vector<Moment> narrate(const Observation& observation) {
    for (const Event& event : observation.events) apply(event);
    if (observation.ending != Ending::finished) {
      if (observation.ended_in_loop) begin("(in the loop)");
      const Why stop = observation.ending == Ending::out_of_memory ? Why::stopped_at_max_memory
                       : observation.ending == Ending::killed_for_memory ? Why::killed_for_memory
                                                                         : Why::journal_full;
      add(observation.last_step,
          observation.how_it_ended ? Remark(observation.how_it_ended) : Reason{stop});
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

  void add(int step, const Remark& remark) { add_once(moment_for(step).notes, remark); }

  template <class... Fields>
  void say(int step, Happening what, const Fields&... fields) {
    add(step, state(what, fields...));
  }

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

  /// Most results cannot be called, and the steps for those that can would only be in the way.
  void on_skip(int step) {
    if (has_verb(lifecycle_, Verb::call)) return moments_.pop_back();
    say(step, Happening::skipped);
    undo_holder(step);
  }

  const std::string& name(std::int64_t holder) const { return lifecycle_.holders.at(holder).name; }

  void on_location(const Event& event) {
    const auto [known, is_new] = locations_.try_emplace(event.value, event.blob);
    if ((!is_new && known->second == event.blob) || role_of(lifecycle_) == Role::producer) return;
    known->second = event.blob;
    say(event.step, event.blob == no_blob ? Happening::is_copy : Happening::is_alias,
        name(event.value));
  }

  void apply(const Event& event) {
    using enum EventKind;
    const int step = event.step;
    switch (event.kind) {
      case step_begun: begin_step(lifecycle_.steps.at(step)); break;
      case step_refused:
        say(step, Happening::refused, join(event.statement<Why>().fields, ""));
        // A call's exception is its holder.
        if (lifecycle_.steps.at(step).verb != Verb::call) undo_holder(step);
        break;
      case step_skipped: on_skip(step); break;
      case lent:
        if ((event.value & (loan::source_object | loan::part)) != 0) break;
        if (!event.text.empty() && (event.value & loan::named) == 0) {
          parameters_[event.blob] = event.text;
          break;
        }
        blobs_.insert(event.blob);
        ++moment_for(step).lent;
        break;
      case released:
        if (parameters_.contains(event.blob))
          say(step, Happening::argument_gone, parameters_[event.blob]);
        if (!blobs_.contains(event.blob)) break;
        ++moment_for(step).releases;
        say(step, Happening::released, event.value, event.on_other_thread ? 1 : 0);
        break;
      case returned_to_caller:
        if (event.value == 0) say(step, Happening::left_with_caller);
        break;
      case touched: say(step, Happening::touched, event.text); break;
      case buffer_acquired: say(step, Happening::buffer_acquired); break;
      case buffer_released: say(step, Happening::buffer_ended); break;
      case capsule_renamed: say(step, Happening::capsule_renamed); break;
      case capsule_not_renamed: say(step, Happening::capsule_not_renamed); break;
      case capsule_taken_twice: say(step, Happening::capsule_taken_again); break;
      case clause_broken: add(step, event.statement<Clause>()); break;
      case located: on_location(event); break;
      case looked: say(step, Happening::looked, event.text); break;
      case values_matched: say(step, Happening::values_matched); break;
      case allocation_failed: say(step, Happening::allocation_failed); break;
      case owner_alive: say(no_step, Happening::still_referenced, name(event.value)); break;
      default: break;
    }
  }

  const Lifecycle& lifecycle_;
  std::vector<Moment> moments_;
  /// Without the source objects, which have no deleter.
  std::set<int> blobs_;
  /// The blobs of a check's arguments. Its author knows those, and no deleter.
  std::map<int, std::string> parameters_;
  std::map<std::int64_t, int> locations_;
};

}  // namespace

std::vector<Moment> timeline_of(const Lifecycle& lifecycle, const Observation& observation) {
  return Narrator(lifecycle).narrate(observation);
}

}  // namespace lifetime
