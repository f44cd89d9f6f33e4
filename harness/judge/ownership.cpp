#include "harness/judge/ownership.hpp"

#include <map>
#include <ranges>

#include "harness/judge/closing.hpp"

namespace lifetime {
namespace {

struct BlobState {
  int traits = 0;
  int lent_in = no_step;
  /// A check's parameter, or an Arrow part.
  std::string name;
  int releases = 0;
  int released_in = no_step;
  bool left_to_capsule = false;
  /// The C call that it was given to has failed.
  bool call_failed = false;
  std::vector<Stack> release_stacks;

  bool is_buffer = false;
  int open_buffers = 0;
  /// The step that ended the last open export, once there has been one.
  std::optional<int> buffer_ended_in;

  bool has(int trait) const { return (traits & trait) != 0; }
};

class Model {
 public:
  explicit Model(const Case& judged)
      : case_(judged),
        lifecycle_(*judged.lifecycle),
        opaque_(judged.importer != no_entry && judged.target->importers[judged.importer].opaque) {}

  OwnershipVerdict judge(const Observation& observation) {
    for (const Event& event : observation.events) apply(event);
    if (!observation.ended_in_loop) accepted_imports_.erase(observation.last_step);
    check_imports();
    note_failed_calls();
    // Nothing is owed once the process is ending.
    const bool is_owed = !has_verb(lifecycle_, Verb::exit) &&
                         // No library has promised to make up for a caller who does not close.
                         !has_manner(lifecycle_, Manner::unclosed);
    if (settled_ && !abandoned_ && is_owed) check_all_released();
    return verdict_;
  }

 private:
  template <class... Fields>
  Violation& report(int step, Clause clause, const Fields&... fields) {
    return report(step, state(clause, fields...));
  }

  Violation& report(int step, ViolationDetail detail) {
    Violation broken = violation_of(as_documented(case_, std::move(detail), step_), step);
    if (broken.rule == Rule::wrong_data) add_once(verdict_.facts, Fact::read);
    for (Violation& known : verdict_.violations) {
      if (known.rule == broken.rule && known.severity == broken.severity) return known;
    }
    return verdict_.violations.emplace_back(std::move(broken));
  }

  const Step* step_at(int index) const {
    return index >= 0 && index < std::ssize(lifecycle_.steps) ? &lifecycle_.steps[index] : nullptr;
  }

  const Holder& holder_of(const Event& event) const { return lifecycle_.holders.at(event.value); }

  void apply(const Event& event) {
    switch (event.kind) {
      case EventKind::step_begun: on_step(event); break;
      case EventKind::step_refused: accepted_imports_.erase(event.step); break;
      case EventKind::lent:
        blobs_[event.blob] = {static_cast<int>(event.value), event.step, event.text};
        break;
      case EventKind::released: on_release(event); break;
      case EventKind::touched: on_touch(event); break;
      case EventKind::returned_to_caller: blobs_[event.blob].call_failed = true; break;
      case EventKind::buffer_offered: blobs_[event.blob].is_buffer = true; break;
      case EventKind::buffer_acquired: ++blobs_[event.blob].open_buffers; break;
      case EventKind::buffer_released: on_buffer_release(event); break;
      case EventKind::interface_read: interface_read_ = true; break;
      case EventKind::capsule_not_renamed: accepted_imports_[event.step] = false; break;
      case EventKind::capsule_taken_twice:
        // A user's function may ignore what it cannot use; the counts tell whether it did.
        if (!opaque_) report(event.step, Clause::used_capsule_taken);
        break;
      case EventKind::clause_broken: on_breach(event); break;
      case EventKind::located: on_location(event); break;
      case EventKind::seen_writable: on_writable(event); break;
      case EventKind::values_matched: add_once(verdict_.facts, Fact::read); break;
      case EventKind::abandoned: abandoned_ = true; break;
      case EventKind::owner_alive:
        report(no_step, Clause::owner_alive, holder_of(event).name);
        break;
      case EventKind::settled_late: add_once(verdict_.facts, Fact::late); break;
      case EventKind::case_settled: settled_ = true; break;
      default: break;
    }
  }

  void on_breach(const Event& event) {
    Violation& broken = report(event.step, event.statement<Clause>());
    if (broken.stacks.empty()) broken.stacks = {stack_of(event, "release 2")};
  }

  void on_step(const Event& event) {
    step_ = event.step;
    const Step* step = step_at(event.step);
    if (step && step->verb == Verb::import_blob) accepted_imports_[event.step] = true;
    mutated_ = mutated_ || (step && step->verb == Verb::mutate);
  }

  void on_release(const Event& event) {
    BlobState& blob = blobs_[event.blob];
    if (++blob.releases == 1) blob.released_in = event.step;
    if (!blob.has(loan::source_object)) add_once(verdict_.facts, Fact::counted);
    blob.left_to_capsule = blob.left_to_capsule || event.value == release_by::capsule;
    blob.release_stacks.push_back(stack_of(event, text("release {}", blob.releases)));
    if ((event.value & release_by::wrong_argument) != 0) {
      report(event.step, Clause::wrong_argument).stacks = {blob.release_stacks.back()};
    }
    if (blob.releases > 1) report(event.step, second_release_of(blob)).stacks = blob.release_stacks;
  }

  static ViolationDetail second_release_of(const BlobState& blob) {
    if (!blob.has(loan::named))
      return {blob.left_to_capsule ? Clause::deleter_and_capsule : Clause::deleter_called_twice};
    return state(blob.left_to_capsule ? Clause::moved_without_marking : Clause::part_released_twice,
                 blob.name);
  }

  void on_touch(const Event& event) {
    const BlobState& blob = blobs_[event.blob];
    const Clause clause =
        blob.releases > 0 ? Clause::touched_after_release : Clause::transient_touched;
    const Clause named = blob.has(loan::named) ? Clause::part_touched : Clause::argument_touched;
    report(event.step, blob.name.empty() ? state(clause, event.text) : state(named, blob.name))
        .stacks = {stack_of(event, "touch")};
  }

  bool has_unknown_version() const {
    return case_.tensor && case_.tensor->major_version != DLPACK_MAJOR_VERSION;
  }

  /// The release may have come after the call returned, on another thread.
  void note_failed_calls() {
    // For an unknown major version DLPack does say who releases.
    if (has_unknown_version()) return;
    for (const auto& [number, blob] : blobs_) {
      if (blob.call_failed)
        add_once(verdict_.facts,
                 blob.releases > 0 ? Fact::released_on_failure : Fact::kept_on_failure);
    }
  }

  void on_buffer_release(const Event& event) {
    BlobState& blob = blobs_[event.blob];
    if (--blob.open_buffers < 0) {
      report(event.step,
             blob.buffer_ended_in ? Clause::buffer_released_twice : Clause::buffer_never_acquired);
    }
    blob.buffer_ended_in = event.step;
  }

  void on_location(const Event& event) {
    const Holder& holder = holder_of(event);
    const auto maker = std::ranges::find(lifecycle_.steps, event.value, &Step::result);
    const bool is_import = maker->verb == Verb::import_blob;
    aliases_[event.value] = event.blob;
    if (event.blob == no_blob) {
      if (is_import && !mutated_) add_once(verdict_.facts, Fact::copied);
      // Later it is seen through an export, which may be what made the copy.
      if (is_import && maker->manner == Manner::no_copy && step_at(event.step) == &*maker)
        report(event.step, Clause::import_copied_unasked);
      return;
    }
    add_once(verdict_.facts, Fact::aliased);
    const BlobState& blob = blobs_[event.blob];
    if (blob.releases > 0 && blob.has(loan::named)) {
      report(blob.released_in,
             holder.is_export ? Clause::export_part_freed : Clause::part_released_early,
             holder.name, blob.name)
          .stacks = blob.release_stacks;
    } else if (blob.releases > 0) {
      const Clause clause = holder.is_export                ? Clause::released_under_export
                            : blob.has(loan::managed_array) ? Clause::array_moved
                                                            : Clause::released_under_tensor;
      report(blob.released_in, clause, holder.name).stacks =
          blob.has(loan::managed_array) ? std::vector<Stack>{} : blob.release_stacks;
    } else if (blob.buffer_ended_in && blob.open_buffers == 0 && !interface_read_) {
      report(*blob.buffer_ended_in, Clause::buffer_ended_early);
    }
    if (is_import && maker->manner == Manner::copy && !blob.has(loan::requested_copy)) {
      report(blob.lent_in, Clause::import_copy_aliases);
    }
  }

  void on_writable(const Event& event) {
    const auto alias = aliases_.find(event.value);
    if (alias == aliases_.end() || alias->second == no_blob) return;
    const BlobState& blob = blobs_[alias->second];
    if (!blob.has(loan::read_only) || blob.has(loan::requested_copy)) return;
    report(blob.lent_in, Clause::read_only_ignored);
  }

  void check_imports() {
    // A user's function may rightly leave its argument alone.
    if (opaque_) return;
    for (const auto& [step, renamed] : accepted_imports_) {
      int lent = 0;
      int left = 0;
      bool has_other_protocols = false;
      for (const auto& [number, blob] : blobs_) {
        if (blob.lent_in != step || blob.has(loan::source_object | loan::named)) continue;
        has_other_protocols = has_other_protocols || blob.has(loan::held_by_object);
        if (blob.has(loan::held_by_object)) continue;
        ++lent;
        // Where it can fall back, a consumer may look at a capsule and leave it.
        const bool is_used = blob.releases > 1 || contains(aliases_ | std::views::values, number);
        left += blob.left_to_capsule && (is_used || !has_other_protocols) ? 1 : 0;
      }
      const bool is_own_tensor = lifecycle_.steps.at(step).tensor.empty();
      if (lent > 0 && is_own_tensor && has_unknown_version()) {
        report(step, Clause::major_version_accepted, case_.tensor->major_version);
      }
      if (!renamed || (lent > 0 && left == lent)) report_unrenamed(step);
    }
  }

  /// Copying out of a capsule and leaving it to its destructor breaks the letter only.
  void report_unrenamed(int step) {
    const bool harmless = !contains(verdict_.facts, Fact::aliased) &&
                          std::ranges::all_of(blobs_, [](const auto& entry) {
                            const BlobState& blob = entry.second;
                            return blob.has(loan::source_object) ||
                                   blob.has(loan::needs_no_release) ||
                                   (blob.releases == 1 && blob.left_to_capsule);
                          });
    report(step, harmless ? Clause::copied_without_renaming : Clause::capsule_not_renamed);
  }

  void check_all_released() {
    for (const auto& [number, blob] : blobs_) {
      if (blob.has(loan::needs_no_release)) continue;
      if (!blob.has(loan::source_object)) add_once(verdict_.facts, Fact::counted);
      if (blob.releases > 0 || blob.call_failed) continue;
      if (!blob.name.empty()) {
        report(no_step,
               blob.has(loan::named) ? Clause::part_not_released : Clause::argument_referenced,
               blob.name);
        continue;
      }
      if (blob.has(loan::pin)) {
        report(no_step, Clause::pin_not_freed);
        continue;
      }
      const bool is_object =
          blob.has(loan::source_object) ||
          ((blob.is_buffer || blob.has(loan::held_by_object)) && blob.open_buffers <= 0);
      report(no_step, is_object        ? (opaque_ ? Clause::argument_kept : Clause::source_alive)
                      : blob.is_buffer ? Clause::buffer_not_ended
                      : blob.has(loan::managed_array) ? Clause::array_pinned
                                                      : Clause::deleter_not_called);
    }
  }

  const Case& case_;
  const Lifecycle& lifecycle_;
  bool opaque_;
  std::map<int, BlobState> blobs_;
  /// The blob that each holder was last seen in.
  std::map<std::int64_t, int> aliases_;
  /// By step: false where the capsule was seen not to be renamed.
  std::map<int, bool> accepted_imports_;
  int step_ = no_step;
  bool mutated_ = false;
  bool interface_read_ = false;
  bool settled_ = false;
  bool abandoned_ = false;
  OwnershipVerdict verdict_;
};

}  // namespace

OwnershipVerdict judge_ownership(const Case& judged, const Observation& observation) {
  return Model(judged).judge(observation);
}

Stack stack_of(const Event& event, std::string title) {
  Stack stack{std::move(title), split(event.stack, '\n')};
  std::erase(stack.frames, "");
  return stack;
}

}  // namespace lifetime
