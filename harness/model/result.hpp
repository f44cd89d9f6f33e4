#pragma once

#include <optional>
#include <variant>

#include "harness/model/lifecycle.hpp"
#include "harness/model/observation.hpp"

namespace lifetime {

/// What `pytest --lifetimes` has its cases and findings under.
inline constexpr const char* suite_target = "pytest";

/// How the name of a program begins that `watch` has run. Its cases are its processes.
inline constexpr std::string_view program_prefix = "watch:";

/// A level through the time of a watched program.
struct Curve {
  std::string name;
  /// "bytes", "descriptors" or "threads"
  std::string unit;
  std::vector<std::int64_t> milliseconds;
  std::vector<std::int64_t> values;
};

/// What running a failing case again, alone in a fresh process, showed.
enum class Confirmation : std::uint8_t {
  not_tried,
  repeated,
  /// It repeated, but a long loop keeps no more than a short one.
  bounded,
  not_repeated,
};
const Strings& names_of(Confirmation);

/// One rule broken in one case.
struct Violation {
  Rule rule = Rule::crash;
  Severity severity = Severity::error;
  /// A warning only because of the tensor, so it joins the same fault's error if there is one.
  bool odd_input = false;
  std::string function;
  /// The step in which it happened, or no_step where only the end shows it.
  int step = no_step;
  bool in_loop = false;
  ViolationDetail detail;
  Confirmation confirmation = Confirmation::not_tried;
  std::vector<Stack> stacks;
  std::string output;
  /// The shortest chain from a root to an object that is kept, in the host's notation.
  std::string held_by;
  /// From a snapshot: the blocks, references or handles, and the memory that they keep.
  std::int64_t count = 0;
  std::int64_t bytes = 0;
  /// From a snapshot: no native call was seen to do it.
  bool is_untraced = false;
  /// Only twins have shown it, and the first of them did this differently.
  bool is_deep = false;
  std::string when;
  /// It has shown the fault in a plain interpreter.
  std::string script;
};

/// Whether a snapshot has shown it.
inline bool is_sighted(const Violation& violation) { return violation.count > 0; }

/// The violation of a clause, as grave as its row says.
inline Violation violation_of(ViolationDetail detail, int step = no_step) {
  const ClauseInfo& info = info_of(detail.kind);
  return {.rule = info.rule, .severity = info.severity, .step = step, .detail = std::move(detail)};
}

/// What a timeline says of a step, beside clauses and reasons. The comments name the fields.
enum class Happening : std::uint8_t {
  none,
  stored,
  refused,  // the target's words, if it gave any
  skipped,
  released,  // the `release_by` flags, and 1 if it was on another thread
  left_with_caller,
  touched,  // the part
  buffer_acquired,
  buffer_ended,
  capsule_renamed,
  capsule_not_renamed,
  capsule_taken_again,
  argument_gone,  // the parameter
  is_copy,        // the holder
  is_alias,       // the holder
  looked,         // the function
  values_matched,
  allocation_failed,
  still_referenced,  // the holder
};

using Remark = std::variant<Statement<Happening>, ViolationDetail, Reason>;

/// The ledger after one step.
struct Moment {
  std::string step;
  std::vector<Remark> notes;
  Strings holders;
  int lent = 0;
  int releases = 0;
};

enum class Status : std::uint8_t { passed, failed, refused, skipped };
const Strings& names_of(Status);

/// What a case showed beside its verdict.
enum class Fact : std::uint8_t {
  /// The target took or made a tensor, or a test ran code of a checked extension.
  accepted,
  /// The target refused one of the steps.
  refused,
  /// A release was expected, and counted.
  counted,
  aliased,
  copied,
  /// Values were compared.
  read,
  /// A blob came back only after waiting.
  late,
  /// A failed C call released the blob, or left it with the caller.
  released_on_failure,
  kept_on_failure,
  /// It was not run, because cases like it had hung.
  like_a_hang,
  /// The target ended the process when an allocation was made to fail.
  aborted,
  /// It had only a screen, which showed no growth.
  screened,
  /// The check raised on its own examples.
  example_raised,
  /// Only an exhaustive run has the case.
  extra,
  /// Its loop was cut short or disturbed, and may have missed a rare loss; or a test had no
  /// snapshot.
  inconclusive,
  /// A snapshot has judged its steps.
  snapshot,
  /// Its loop came to be refused at every turn.
  began_to_refuse,
};
const Strings& names_of(Fact);

struct CaseResult {
  std::string target;
  /// PATH[.ENTRY]
  std::string path;
  std::string lifecycle;
  std::string tensor;
  Role role = Role::consumer;
  Status status = Status::passed;
  /// Why it was refused or skipped.
  Reason reason;
  /// The target's functions, in the order of their first use.
  Strings functions;
  std::vector<Fact> facts;
  /// What could not be checked, and why.
  std::vector<Reason> unchecked;
  std::int64_t exchanges = 0;
  std::vector<Violation> violations;
  /// The last loop, unless it was a screen that showed nothing.
  std::optional<Loop> loop;
  std::vector<Moment> timeline;
  /// In a shard: its place among all of the target's cases.
  std::int64_t position = 0;
  /// The id that pytest gives it, if it is a test. Its path is then its file, and it has neither a
  /// lifecycle nor a tensor.
  std::string test;
  /// Of a watched process, whose name is in `test`: its resident size and its heap.
  std::vector<Curve> curves;

  std::string id() const {
    return test.empty() ? text("{}/{}/{}/{}", target, path, lifecycle, tensor) : test;
  }
};

}  // namespace lifetime
