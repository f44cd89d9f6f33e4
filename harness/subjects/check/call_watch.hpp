#pragma once

#include "harness/hosts/settling.hpp"
#include "harness/subjects/check/result_watch.hpp"
#include "harness/subjects/interpreter.hpp"

namespace lifetime {

/// From here on, a call with varied arguments is not repeated.
inline constexpr std::chrono::milliseconds slow_call{50};
/// From here on, neither is one whose result is only to be exported.
inline constexpr std::chrono::milliseconds very_slow_call{500};

/// What a slow call is spared. The report says so.
enum class Sparing : std::uint8_t {
  nothing,
  repeats,
  /// Also a single call with varied arguments, since the snapshot's process makes that.
  what_a_snapshot_runs,
};

/// Runs the guarded steps of a user's function or check, and looks at its results after each.
class CallWatch {
 public:
  CallWatch(const Script& script, Interpreter& interpreter, int job, Sparing sparing);

  void run_step(std::size_t index);

  /// Whether a holder was left alone, since it dangles.
  bool has_abandoned() const { return has_abandoned_; }
  bool is_too_slow_to_loop() const { return is_slow_; }

 private:
  void run_call(std::size_t index);
  void note_time(const Step& step, Clock::duration time);
  bool works_while_arguments_live(const Step& step);
  bool is_too_slow_to_vary(const Step& step) const;
  void look_at_results(Occasion occasion);
  void look_at(int holder, Occasion occasion);
  void abandon(int holder);
  /// The holder is a check's arguments, and no result.
  bool is_arguments(int holder) const;
  bool is_examples(int holder) const;
  const std::string& name_of(int holder) const { return script_.lifecycle.holders[holder].name; }

  const Script& script_;
  Caller& caller_;
  Interpreter& interpreter_;
  int job_;
  Sparing sparing_;
  std::vector<ResultWatch> results_;
  /// For calls that are no steps of the case.
  std::optional<Lenders> spare_lenders_;
  bool has_abandoned_ = false;
  bool is_slow_ = false;
  bool has_given_up_ = false;
};

}  // namespace lifetime
