#include "reports/merge.hpp"

#include <map>

#include "harness/judge/decide.hpp"

namespace lifetime {
namespace {

bool has_loaded(const TargetSummary& target) { return target.error.empty(); }

/// What sets two shards apart; empty if they can be of one run.
std::string difference(const Run& one, const Run& other) {
  if (one.shard.count != other.shard.count) return "the number of shards";
  if (one.tool_version != other.tool_version ||
      one.catalogue_revision != other.catalogue_revision) {
    return "the version of lifetime-check";
  }
  if (one.iterations != other.iterations) return "--iterations";
  if (one.filters != other.filters) return "--filter";
  if (one.exhaustive != other.exhaustive) return "--exhaustive";
  if (one.targets.size() != other.targets.size()) return "their targets";
  for (std::size_t i = 0; i < one.targets.size(); ++i) {
    const TargetSummary& first = one.targets[i];
    const TargetSummary& second = other.targets[i];
    if (!has_loaded(first) || !has_loaded(second)) continue;
    if (first.name != second.name) return "their targets";
    if (first.version != second.version) return "the version of " + first.name;
    if (first.host_version != second.host_version) return "the host of " + first.name;
    if (first.plan != second.plan) return "the cases of " + first.name;
    if (first.under != second.under) return "--under";
    if (first.depth.has_value() != second.depth.has_value()) return "--deep";
  }
  return "";
}

void check_shards(const std::vector<SavedRun>& shards) {
  std::map<int, std::string> files;
  const int count = shards.front().run.shard.count;
  for (const auto& [file, run] : shards) {
    if (is_suite(run))
      throw InputError(text("{} is of a pytest suite, which has no shards; use `report`", file));
    for (const SavedRun& other : shards) {
      if (const std::string what = difference(other.run, run); !what.empty()) {
        throw InputError(
            text("{} and {} differ in {}; merge the shards of one run", file, other.file, what));
      }
    }
    if (run.interrupted) throw InputError(text("{} was interrupted; run that shard again", file));
    if (const auto [known, is_new] = files.emplace(run.shard.index, file); !is_new) {
      throw InputError(text("{} and {} are both shard {}/{}; give each shard once", known->second,
                            file, run.shard.index, count));
    }
  }
  for (int index = 1; index <= count; ++index) {
    if (files.contains(index)) continue;
    throw InputError(
        text("shard {}/{} is missing; give the reports of all {}", index, count, count));
  }
}

void check_cases(const std::vector<SavedRun>& shards) {
  for (const TargetSummary& target : shards.front().run.targets) {
    std::int64_t cases = 0;
    for (const auto& [file, run] : shards) {
      if (!std::ranges::all_of(run.targets, has_loaded)) return;
      cases += std::ranges::count(run.cases, target.name, &CaseResult::target);
    }
    if (target.selected == 0 || cases == target.selected) continue;
    throw InputError(text("the shards have {} of {}, and {} were planned; run them again",
                          counted(cases, "case"), target.name, grouped(target.selected)));
  }
}

void merge_target(TargetSummary& whole, const TargetSummary& part) {
  const std::string error = has_loaded(whole) ? part.error : whole.error;
  if (whole.paths.empty()) {
    whole = part;
  } else if (whole.depth && part.depth) {
    for (const auto count :
         {&Depth::twins, &Depth::unfinished, &Depth::aborts, &Depth::sites, &Depth::failed_sites})
      (*whole.depth).*count += (*part.depth).*count;
  }
  whole.error = error;
  for (const MeterState& meter : part.meters) {
    MeterState* merged = find_named(whole.meters, meter.name);
    if (merged && !meter.on) *merged = meter;
  }
  for (const Reason& why : part.blind_spots) add_once(whole.blind_spots, why);
}

}  // namespace

Run merge_shards(std::vector<SavedRun> shards) {
  check_shards(shards);
  check_cases(shards);
  std::ranges::sort(shards, {}, [](const SavedRun& shard) { return shard.run.shard.index; });
  Evidence evidence = evidence_of(std::move(shards.front().run));
  Run& whole = evidence.frame;
  for (SavedRun& shard : std::span(shards).subspan(1)) {
    for (std::size_t i = 0; i < whole.targets.size(); ++i)
      merge_target(whole.targets[i], shard.run.targets[i]);
    whole.strict = whole.strict || shard.run.strict;
    whole.seconds += shard.run.seconds;
    add_cases(evidence, evidence_of(std::move(shard.run)));
  }
  std::ranges::stable_sort(evidence.cases, {}, [&](const CaseEvidence& known) {
    const CaseResult& result = known.first.result;
    return std::pair(find_named(whole.targets, result.target), result.position);
  });
  for (CaseEvidence& known : evidence.cases) known.first.result.position = 0;
  for (TargetSummary& target : whole.targets) target.selected = 0;
  whole.shard = {};
  whole.complaints.clear();
  whole.update_command.clear();
  return decide(std::move(evidence));
}

}  // namespace lifetime
