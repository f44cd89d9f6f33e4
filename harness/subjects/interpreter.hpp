#pragma once

#include <span>

#include "harness/hosts/host.hpp"
#include "harness/meters/lenders.hpp"

namespace lifetime {

/// One case, as the engine runs it.
struct Script {
  Host& host;
  const Lifecycle& lifecycle;
  /// An exchange has the first, and a check the second.
  const Tensor& tensor;
  const std::vector<Variation>& variations;
  Importer* importer;
  Exporter* exporter;
  /// The import stops at the entry's carrier, without the user's function.
  bool uses_carrier_only = false;

  /// A step that names any tensor lends a check's own examples.
  std::span<const Variation> variations_in(int holder) const {
    return lifecycle.holders[holder].tensor.empty() ? variations : std::span<const Variation>();
  }
  bool calls_users_code() const { return importer && importer->entry.opaque; }
  bool is_check() const { return importer && lifetime::is_check(importer->entry); }
};

/// What a holder of the lifecycle holds at the moment.
struct Held {
  Handle tensor = nullptr;
  std::unique_ptr<Export> exported;
  /// A tensor's handle may be null, as for a target that numbers its tensors.
  bool live = false;
  std::shared_ptr<Blob> borrowed;
};

/// Forwards steps to the host. It measures nothing, so guarded runs and loops share it.
class Interpreter {
 public:
  Interpreter(const Script& script, Lenders& lenders);

  /// For one of several threads: it shares the tensors that are alive now, without owning them.
  Interpreter for_another_thread() const;

  /// Whether the step's holder was made, and for `call`, whether it can be called.
  bool can_run(const Step& step) const;
  /// Does nothing for a step that cannot run. A `read` only reads on in a stream.
  void run(std::size_t step_index);

  /// At `exit`: leaves the holder to be dropped while the host shuts down.
  void leave_for_shutdown(int holder);

  std::span<Held> holders() { return holders_; }

  bool was_refused(std::size_t step_index) const { return refused_[step_index]; }

  bool has_refused() const { return has_refused_; }
  bool has_met_malformed_export() const { return met_malformed_export_; }

  /// From now on, counts the refusals of steps that went through for `first`.
  void expect_the_same_as(const Interpreter& first) {
    refused_ = first.refused_;
    compares_ = true;
  }
  /// Notes that a `read` step has looked through this exporter.
  void add_look(std::size_t step_index, Exporter& exporter) {
    looks_.emplace_back(step_index, &exporter);
  }
  /// From now on, `read` steps make and release the exports that those of `first` looked through.
  void look_as(const Interpreter& first) { looks_ = first.looks_; }
  std::int64_t surprises() const { return surprises_; }
  /// Runs `turn`, and returns the target's words for the last such refusal.
  std::string words_of_surprise(const Work& turn);

 private:
  std::optional<Refusal> perform(const Step& step);
  std::optional<Refusal> keep(int holder, Answer<Handle> answer);
  void take_refusal(std::size_t step_index, const Refusal& refusal);
  void drop(Held& held, Manner manner);
  void look_again(const Step& step);
  std::size_t call_index(const Step& step) const;

  const Script& script_;
  Lenders& lenders_;
  std::vector<Held> holders_;
  bool among_threads_ = false;
  /// By step: it was refused or skipped.
  std::vector<bool> refused_;
  std::vector<std::pair<std::size_t, Exporter*>> looks_;
  bool has_refused_ = false;
  bool met_malformed_export_ = false;
  bool compares_ = false;
  std::int64_t surprises_ = 0;
  std::string surprise_words_;
};

/// Ends a process that the target forked as soon as it returns into the harness.
void end_forks_of_the_target();

}  // namespace lifetime
