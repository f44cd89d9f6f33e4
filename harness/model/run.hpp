#pragma once

#include <compare>
#include <optional>

#include "harness/model/evidence.hpp"
#include "harness/model/function_note.hpp"
#include "harness/model/observation.hpp"
#include "harness/model/rule.hpp"
#include "harness/model/tool.hpp"

namespace lifetime {

/// What a fault costs, from one case's loop.
struct Cost {
  std::string case_id;
  std::int64_t iterations = 0;
  double blocks_per_exchange = 0;
  double bytes_per_exchange = 0;
  double counter_per_exchange = 0;
  std::int64_t resident_growth = 0;
  std::int64_t virtual_growth = 0;
};

struct FindingKey {
  std::string target;
  Rule rule = Rule::crash;
  Severity severity = Severity::error;
  Role role = Role::consumer;
  std::string function;

  auto operator<=>(const FindingKey&) const = default;
};

inline FindingKey key_of(const CaseResult& result, const Violation& violation) {
  return {result.target, violation.rule, violation.severity, result.role, violation.function};
}

/// The trigger of a finding in a test, where the native call was seen to do it.
inline constexpr const char* call_trigger = "in the call";
/// That of a loss which a check shows only if its result is exported.
inline constexpr const char* export_trigger =
    "only when the harness exports the result, as a consumer would; the check alone loses nothing";

/// One rule broken by one function, however many cases show it.
struct Finding {
  FindingKey key;
  std::string trigger;
  /// The ids of the failing cases, smallest first.
  Strings cases;
  /// How many comparable cases passed.
  std::int64_t passing = 0;
  /// The case that the fields below describe: the smallest one that repeated.
  std::string example;
  ViolationDetail detail;
  std::vector<Moment> timeline;
  std::vector<Stack> stacks;
  std::string output;
  std::string held_by;
  std::vector<Cost> costs;
  Confirmation confirmation = Confirmation::not_tried;
  /// The baseline accepts it.
  bool known = false;
  /// What people wrote about it there.
  std::string reason;
  std::string link;
  /// Only twins have shown it.
  bool is_deep = false;
  /// Plain Python that has been seen to show it, or empty.
  std::string script;
  /// Of a watched program: what it has cost, and how fast that rises.
  std::optional<Curve> curve;
  double per_second = 0;
};

inline bool is_of_a_program(const FindingKey& key) {
  return key.target.starts_with(program_prefix);
}

inline bool is_of_tests(const Finding& finding) { return finding.key.target == suite_target; }

/// Of an exchange or a check.
inline bool is_of_cases(const FindingKey& key) {
  return key.target != suite_target && !is_of_a_program(key);
}

struct MeterState {
  std::string name;
  bool on = true;
  Reason reason;
  /// It is off since it has no meaning for this kind of target.
  bool is_inapplicable = false;
};

struct PathSummary {
  std::string id;
  std::string label;
  bool imports = false;
  bool exports = false;
};

/// A lifecycle as it was planned for a target, whatever the filter.
struct PlannedLifecycle {
  std::string name;
  /// As in the catalogue, but 0 where a call of the adapter's is part of the name.
  int since = 0;
  bool possible = true;
  /// It is impossible only because --threads was not given.
  bool needs_threads = false;
};

/// How far the twins of a deep run have come.
struct Depth {
  std::int64_t twins = 0;
  /// Those that met a wall or a limit, and so have shown nothing.
  std::int64_t unfinished = 0;
  /// Those that ended the process on purpose when an allocation failed.
  std::int64_t aborts = 0;
  /// The call sites that were seen to allocate, and those of them that were made to fail.
  std::int64_t sites = 0;
  std::int64_t failed_sites = 0;
  /// The native functions of the checked extensions, and those that nothing has called.
  std::int64_t functions = 0;
  Strings uncalled;
};

struct WatchedProgram {
  Strings command;
  /// One of these is set once it has ended.
  std::optional<int> exit_status;
  std::optional<int> signal;
  /// What its libraries have lost once, as they started.
  std::int64_t lost_once = 0;
};

struct TargetSummary {
  std::string name;
  std::string version;
  std::string host;
  std::string host_version;
  /// What `replay` needs, after a case id, to reach this target.
  Strings replay_arguments;
  std::vector<PathSummary> paths;
  std::vector<MeterState> meters;
  /// Lifecycles that could not run on it at all, and why.
  std::vector<Reason> lacks;
  /// What a meter that is on could not see, in any of its cases.
  std::vector<Reason> blind_spots;
  /// Why it could not be checked; empty if it could.
  std::string error;
  std::vector<PlannedLifecycle> lifecycles;
  /// The user's tensors stood in place of the catalogue's.
  bool replaced_tensors = false;
  /// A hash of the selected cases of all shards.
  std::string plan;
  /// In a shard: how many those are.
  std::int64_t selected = 0;
  std::optional<Tool> under;
  std::vector<FunctionNote> functions;
  /// Of a suite: the extensions that were checked, and how the ids begin in the folders and files
  /// whose tests were all meant to be.
  Strings modules;
  Strings scopes;
  /// Empty unless the run was deep.
  std::optional<Depth> depth;
  std::optional<WatchedProgram> program;
};

/// A tensor or a lifecycle, as far as reports and triggers need it.
struct Scenario {
  std::string name;
  std::string description;
  Strings tags;
  /// Smaller is simpler.
  std::int64_t weight = 0;
  int since = 0;
  /// Where `explore` has saved it.
  std::string file;
};

enum class ComplaintKind : std::uint8_t { spread, grown, lost_coverage, stale, moved };
const Strings& names_of(ComplaintKind);

/// A difference from the baseline, other than a new finding.
struct Complaint {
  ComplaintKind kind = ComplaintKind::stale;
  Severity severity = Severity::error;
  std::string target;
  /// What it is about, in words that stay the same from run to run.
  std::string subject;
  std::string detail;
  /// The first few of the cases that show it.
  Strings cases;
};

/// A pattern of --filter that selects no case, or a named target of which none is selected.
struct Unmatched {
  /// Empty for a target.
  std::string pattern;
  std::string target;
  /// The id that is most like the pattern.
  std::string nearest;
};

struct Shard {
  /// From 1.
  int index = 1;
  int count = 1;
};

struct Tally {
  std::int64_t cases = 0;
  std::int64_t passed = 0;
  std::int64_t failed = 0;
  std::int64_t refused = 0;
  std::int64_t skipped = 0;
  /// Those that were skipped, and those of which any part was not checked.
  std::int64_t not_checked = 0;
  std::int64_t copied = 0;
  std::int64_t exchanges = 0;

  void add(const CaseResult& result, const TargetSummary& target);
};

/// What `explore` ran beside the cases that it kept.
struct Exploration {
  std::int64_t seed = 0;
  Tally tally;
  /// Failing cases whose cause was reported already, or is in the baseline.
  std::int64_t repeats = 0;
  /// Cases in which the target ended the process when an allocation failed.
  std::int64_t aborts = 0;
  /// A hash of the generated cases, in their order.
  std::string sequence;
};

/// Everything that a report is made from.
struct Run {
  std::string tool_version;
  int catalogue_revision = 0;
  std::int64_t iterations = 0;
  Strings filters;
  Shard shard;
  bool exhaustive = false;
  /// The targets are all those of a config, and not some that were named.
  bool all_targets = false;
  std::vector<Unmatched> unmatched;
  /// Warnings fail the run too.
  bool strict = false;
  bool interrupted = false;
  double seconds = 0;
  std::vector<TargetSummary> targets;
  std::vector<Scenario> tensors;
  std::vector<Scenario> lifecycles;
  std::vector<CaseResult> cases;
  std::vector<Finding> findings;
  /// The command that makes the baseline accept this run; empty if there is no baseline.
  std::string update_command;
  std::vector<Complaint> complaints;
  std::optional<Exploration> exploration;
  /// In a shard: what `merge` decides again, for the cases that broke something.
  std::vector<CaseEvidence> evidence;
};

Tally tally_of(const Run& run);

/// Adds what the first run lacks of the second's tensors and lifecycles.
void add_scenarios(Run& run, const Run& part);

/// The element of that name, or null.
template <class Items>
auto* find_named(Items& items, std::string_view name) {
  const auto found = std::ranges::find_if(items, [&](auto& item) { return item.name == name; });
  return found == items.end() ? nullptr : &*found;
}

/// Null unless it is of `watch`.
inline const WatchedProgram* program_of(const Run& run) {
  if (run.targets.empty()) return nullptr;
  const std::optional<WatchedProgram>& program = run.targets.front().program;
  return program ? &*program : nullptr;
}

inline bool is_of_a_program(const Run& run) { return program_of(run) != nullptr; }

/// It is of `pytest --lifetimes`, and then has no other target.
inline bool is_suite(const Run& run) { return find_named(run.targets, suite_target) != nullptr; }

}  // namespace lifetime
