#pragma once

#include "harness/subjects/check/call_watch.hpp"
#include "harness/subjects/exchange/export_terms.hpp"
#include "harness/subjects/exchange/export_watch.hpp"

namespace lifetime {

/// Runs a case's steps once on guarded blobs, and records where every holder points after each.
class GuardedRun {
 public:
  GuardedRun(const Script& script, int job, Sparing sparing);

  /// Runs up to the end, or up to and including `exit`; true in the second event.
  bool run_steps();

  /// The steps that follow `exit`.
  void run_after_exit();

  /// Whether a blob is still out, or a dropped holder still referenced.
  bool awaits_something();
  /// Whether a blob that a failed call did not release may still come back.
  bool is_undecided() const { return lenders_.undecided() > 0; }
  void record_living_owners();
  const Interpreter& interpreter() const { return interpreter_; }

  /// Whether the same steps can be run on blobs that are really freed.
  bool is_safe_to_loop() const { return !lenders_.misused() && !has_abandoned(); }
  bool is_too_slow_to_loop() const { return calls_ && calls_->is_too_slow_to_loop(); }

 private:
  struct Watched {
    std::unique_ptr<OwnerWatch> owner;
    std::unique_ptr<ExportWatch> exported;
    /// For a view or a re-import of the target's own memory, which no ledger covers.
    std::unique_ptr<FreeWatch> data;
  };

  void run_step(std::size_t index);
  void start_watching(const Step& step);
  void start_watching_export(const Step& step);
  const ExportWatch* watch_export(int holder);
  Sharing sharing_of(const Step& step, const Layout& layout);
  void start_watching_data(int holder);
  void inspect_holders();
  void inspect_export(int holder);
  void inspect_tensor(int holder);
  void forget_tensors_like(Handle changed);
  void locate(int holder, const void* address);
  void locate_parts(int holder, const Layout& layout);
  void read(int holder);
  void read_through_export(int holder);
  void compare(int holder, const Layout& layout);
  void read_export(int holder);
  void abandon(int holder, const ViolationDetail& detail);
  void prepare_exit();
  bool is_lent(int holder) const { return script_.lifecycle.holders[holder].is_lent; }
  const std::string& name_of(int holder) const { return script_.lifecycle.holders[holder].name; }
  const Tensor& tensor_of(int holder) const { return lenders_.of(holder).tensor(); }
  bool has_abandoned() const {
    return holder_dangled_ || interpreter_.has_met_malformed_export() ||
           (calls_ && calls_->has_abandoned());
  }

  const Script& script_;
  /// A member, since hosts know a tensor by its address.
  Tensor other_shape_;
  Lenders lenders_;
  Interpreter interpreter_;
  std::vector<Watched> watched_;
  /// For a user's function, it runs the steps.
  std::unique_ptr<CallWatch> calls_;
  std::size_t next_step_ = 0;
  bool mutated_ = false;
  bool holder_dangled_ = false;
};

}  // namespace lifetime
