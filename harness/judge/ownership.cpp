#include "harness/judge/ownership.hpp"

#include <map>

namespace lifetime {
namespace {

struct BlobState {
  int traits = 0;
  int lent_in = no_step;
  int releases = 0;
  int released_in = no_step;
  bool left_to_capsule = false;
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
    // Nothing is owed once the process is ending.
    if (settled_ && !abandoned_ && !has_verb(lifecycle_, Verb::exit)) check_all_released();
    return verdict_;
  }

 private:
  Violation& report(Rule rule, int step, std::string detail, Severity severity = Severity::error) {
    for (Violation& known : verdict_.violations) {
      if (known.rule == rule && known.severity == severity) return known;
    }
    return verdict_.violations.emplace_back(
        Violation{.rule = rule, .severity = severity, .step = step, .detail = std::move(detail)});
  }

  const Step* step_at(int index) const {
    return index >= 0 && index < std::ssize(lifecycle_.steps) ? &lifecycle_.steps[index] : nullptr;
  }

  const Holder& holder_of(const Event& event) const { return lifecycle_.holders.at(event.value); }

  void apply(const Event& event) {
    switch (event.kind) {
      case EventKind::step_begun: on_step(event); break;
      case EventKind::step_refused: accepted_imports_.erase(event.step); break;
      case EventKind::lent: blobs_[event.blob] = {static_cast<int>(event.value), event.step}; break;
      case EventKind::released: on_release(event); break;
      case EventKind::touched: on_touch(event); break;
      case EventKind::returned_to_caller: on_failed_call(event); break;
      case EventKind::buffer_offered: blobs_[event.blob].is_buffer = true; break;
      case EventKind::buffer_acquired: ++blobs_[event.blob].open_buffers; break;
      case EventKind::buffer_released: on_buffer_release(event); break;
      case EventKind::capsule_not_renamed: accepted_imports_[event.step] = false; break;
      case EventKind::capsule_taken_twice:
        // A user's function may ignore what it cannot use; the counts tell whether it did.
        if (!opaque_) report(Rule::protocol, event.step, "it takes a capsule that is already used");
        break;
      case EventKind::clause_broken:
        report(Rule::protocol, event.step, event.text, static_cast<Severity>(event.value));
        break;
      case EventKind::located: on_location(event); break;
      case EventKind::seen_writable: on_writable(event); break;
      case EventKind::values_matched: add_once(verdict_.facts, Fact::read); break;
      case EventKind::values_differed:
        add_once(verdict_.facts, Fact::read);
        report(Rule::wrong_data, event.step, text("{}: {}", holder_of(event).name, event.text));
        break;
      case EventKind::export_changed:
        report(Rule::dangling_export, event.step,
               text("export {} is alive, and {}", holder_of(event).name, event.text));
        break;
      case EventKind::holder_dangles:
        // The harness never drops such a holder, so all that it holds stays out.
        abandoned_ = true;
        report(Rule::early_release, event.step,
               text("the memory was freed while {} still pointed into it", holder_of(event).name));
        break;
      case EventKind::abandoned: abandoned_ = true; break;
      case EventKind::exception_lost:
        report(Rule::exception_lost, event.step, "the pending exception was cleared or replaced");
        break;
      case EventKind::owner_alive:
        report(Rule::owner_leak, no_step,
               text("{} is still referenced when all holders are dropped", holder_of(event).name));
        break;
      case EventKind::settled_late: add_once(verdict_.facts, Fact::late); break;
      case EventKind::case_settled: settled_ = true; break;
      default: break;
    }
  }

  void on_step(const Event& event) {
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
      report(Rule::wrong_deleter_argument, event.step,
             "the deleter's argument is not the pointer that was handed over")
          .stacks = {blob.release_stacks.back()};
    }
    if (blob.releases > 1) {
      report(Rule::double_release, event.step,
             blob.left_to_capsule ? "it calls the deleter and does not rename the capsule, whose "
                                    "destructor then calls it too"
                                  : "deleter calls 2, expected 1")
          .stacks = blob.release_stacks;
    }
  }

  void on_touch(const Event& event) {
    report(Rule::use_after_release, event.step,
           blobs_[event.blob].releases == 0
               ? "its transient struct was touched after the import returned"
               : text("its {} was touched after the release", event.text))
        .stacks = {stack_of(event, "touch")};
  }

  void on_failed_call(const Event& event) {
    // For an unknown major version DLPack does say who releases.
    if (case_.tensor->major_version != DLPACK_MAJOR_VERSION) return;
    add_once(verdict_.facts, event.value != 0 ? Fact::released_on_failure : Fact::kept_on_failure);
  }

  void on_buffer_release(const Event& event) {
    BlobState& blob = blobs_[event.blob];
    blob.buffer_ended_in = event.step;
    if (--blob.open_buffers < 0) {
      report(Rule::double_release, event.step, "it releases a buffer export twice");
    }
  }

  void on_location(const Event& event) {
    const Holder& holder = holder_of(event);
    const auto maker = std::ranges::find(lifecycle_.steps, event.value, &Step::result);
    const bool is_import = maker->verb == Verb::import_blob;
    aliases_[event.value] = event.blob;
    if (event.blob == no_blob) {
      if (is_import && !mutated_) add_once(verdict_.facts, Fact::copied);
      return;
    }
    add_once(verdict_.facts, Fact::aliased);
    const BlobState& blob = blobs_[event.blob];
    if (blob.releases > 0) {
      report(holder.is_export ? Rule::dangling_export : Rule::early_release, blob.released_in,
             text("{} while {} still pointed into it",
                  blob.has(loan::managed_array) ? "the collector moved or freed the array"
                                                : "the blob was released",
                  holder.name))
          .stacks = blob.has(loan::managed_array) ? std::vector<Stack>{} : blob.release_stacks;
    } else if (blob.buffer_ended_in && blob.open_buffers == 0) {
      report(Rule::early_release, *blob.buffer_ended_in,
             "it ends the buffer export and keeps the pointer, so the exporter may resize or free "
             "the memory",
             Severity::warning);
    }
    if (is_import && maker->manner == Manner::copy && !blob.has(loan::requested_copy)) {
      report(Rule::protocol, blob.lent_in, "with copy=True, the tensor shares the lent memory");
    }
  }

  void on_writable(const Event& event) {
    const auto alias = aliases_.find(event.value);
    if (alias == aliases_.end() || alias->second == no_blob) return;
    const BlobState& blob = blobs_[alias->second];
    if (!blob.has(loan::read_only) || blob.has(loan::requested_copy)) return;
    report(Rule::protocol, blob.lent_in, "it ignores the read-only flag, and exports as writable",
           Severity::warning);
  }

  void check_imports() {
    // A user's function may rightly leave its argument alone.
    if (opaque_) return;
    for (const auto& [step, renamed] : accepted_imports_) {
      int lent = 0;
      int left = 0;
      for (const auto& [number, blob] : blobs_) {
        if (blob.lent_in != step || blob.has(loan::source_object)) continue;
        ++lent;
        left += blob.left_to_capsule ? 1 : 0;
      }
      if (lent > 0 && case_.tensor->major_version != DLPACK_MAJOR_VERSION) {
        report(Rule::protocol, step,
               text("it accepts major version {}", case_.tensor->major_version));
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
    report(Rule::protocol, step, "it imports a capsule without renaming it",
           harmless ? Severity::warning : Severity::error);
  }

  void check_all_released() {
    for (const auto& [number, blob] : blobs_) {
      if (blob.has(loan::needs_no_release)) continue;
      if (!blob.has(loan::source_object)) add_once(verdict_.facts, Fact::counted);
      if (blob.releases > 0) continue;
      const bool is_object =
          blob.has(loan::source_object) || (blob.is_buffer && !blob.open_buffers);
      if (is_object && !opaque_) {
        report(Rule::owner_leak, no_step, "the source object is still referenced");
      } else {
        report(Rule::missed_release, no_step,
               is_object                       ? "the argument is still referenced"
               : blob.is_buffer                ? "the buffer export is never ended"
               : blob.has(loan::managed_array) ? "the array stays pinned or referenced"
                                               : "deleter calls 0, expected 1");
      }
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
  bool mutated_ = false;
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
