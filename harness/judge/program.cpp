#include "harness/judge/program.hpp"

#include <numeric>
#include <ranges>
#include <set>

#include "harness/judge/rise.hpp"
#include "harness/judge/sightings.hpp"

namespace lifetime {
namespace {

/// A program may well keep a number for each of its steps.
constexpr std::int64_t least_held_rise = 256 << 10;
constexpr std::int64_t least_resident_rise = 16 << 20;
constexpr std::int64_t least_handle_rise = 16;

struct Symptom {
  Violation violation;
  Curve curve;
  double per_second = 0;
};

/// "f" of "f (x.so, x.c:3)", and "x.so" of "x.so+0x10", whose offset would not outlive a build.
std::string name_in_frame(const std::string& frame) {
  return frame.substr(0, std::min(frame.find(" ("), frame.find("+0x")));
}

std::string culprit_of(const Sighting& sighting) {
  if (!sighting.function.empty()) return sighting.function;
  const Stack first = sighting.stacks.empty() ? Stack{} : sighting.stacks.front();
  const std::string name =
      first.frames.empty()
          ? "the program"
          : name_in_frame(first.location.empty() ? first.frames.back() : first.location);
  return sighting.link == Link::call ? name : "native code that is given the objects of " + name;
}

double rate_of(std::int64_t amount, std::int64_t milliseconds) {
  return 1000.0 * static_cast<double>(amount) /
         static_cast<double>(std::max<std::int64_t>(milliseconds, 1));
}

class ProcessJudge {
 public:
  explicit ProcessJudge(const ProcessObservation& process)
      : process_(process), censuses_(process.censuses) {
    for (std::size_t index = 0; index < censuses_.size(); ++index) {
      for (const auto& [origin, bytes] : censuses_[index].origins)
        changes_[origin].emplace_back(index, bytes);
    }
    if (!process.snapshots.empty()) judge_losses(process.snapshots.back());
    for (const ProgramSnapshot& snapshot : process.snapshots | std::views::reverse)
      judge_holders(snapshot);
    judge_handles(&Census::descriptors, Sight::held_descriptors, Clause::open_files_rise,
                  "descriptors");
    judge_handles(&Census::threads, Sight::held_threads, Clause::threads_rise, "threads");
    judge_resident_size();
  }

  std::vector<Curve> curves() const {
    return {curve_of(series_of(&Census::resident_bytes), "RSS"),
            curve_of(series_of(&Census::heap_bytes), "heap")};
  }

  /// Whether a line's memory has kept growing whose holder no snapshot has shown.
  bool has_unseen_growth() {
    std::set<std::uint32_t> seen;
    for (const ProgramSnapshot& snapshot : process_.snapshots) {
      for (const Portion& portion : snapshot.portions) {
        seen.insert(portion.whole_origins.begin(), portion.whole_origins.end());
        seen.insert(portion.shared_origins.begin(), portion.shared_origins.end());
      }
    }
    std::vector<std::uint32_t> unseen;
    for (const auto& [origin, changes] : changes_) {
      if (!seen.contains(origin)) unseen.push_back(origin);
    }
    return symptoms.empty() &&
           (has_open_growth_ || rise_of(series_of(unseen), censuses_, least_held_rise));
  }

  std::vector<Symptom> symptoms;
  std::int64_t lost_once = 0;

 private:
  Series series_of(std::int64_t Census::* gauge) const {
    Series levels;
    for (const Census& census : censuses_) levels.push_back(census.*gauge);
    return levels;
  }

  Series series_of(const std::vector<std::uint32_t>& origins) {
    Series levels(censuses_.size());
    for (const std::uint32_t origin : origins) {
      for (std::int64_t last = 0; const auto& [index, bytes] : changes_[origin])
        levels[index] += bytes - std::exchange(last, bytes);
    }
    std::partial_sum(levels.begin(), levels.end(), levels.begin());
    return levels;
  }

  /// Of what has survived until its snapshot.
  static Series births_of(const Portion& portion, const ProgramSnapshot& snapshot) {
    Series levels(snapshot.censuses);
    for (const auto& [index, bytes] : portion.births) {
      if (!levels.empty()) levels[std::min<std::size_t>(index, levels.size() - 1)] += bytes;
    }
    std::partial_sum(levels.begin(), levels.end(), levels.begin());
    return levels;
  }

  Curve curve_of(Series levels, std::string name, std::string unit = "bytes") const {
    Series times = series_of(&Census::milliseconds);
    times.resize(levels.size());
    return {std::move(name), std::move(unit), std::move(times), std::move(levels)};
  }

  Census census_after(std::size_t index) const {
    return censuses_.empty() ? Census{} : censuses_[std::min(index, censuses_.size() - 1)];
  }

  void judge_losses(const ProgramSnapshot& snapshot) {
    // One line may be reached in many ways, each of which loses only a few blocks.
    std::map<std::pair<Sight, std::string>, std::vector<const Portion*>> by_culprit;
    for (const Portion& portion : snapshot.portions) {
      if (portion.sighting.kind <= Sight::freed_twice)
        by_culprit[{portion.sighting.kind, culprit_of(portion.sighting)}].push_back(&portion);
    }
    for (auto& [key, portions] : by_culprit) {
      std::ranges::sort(portions, std::greater{},
                        [](const Portion* one) { return one->sighting.bytes; });
      Portion whole = *portions.front();
      for (const Portion* other : portions | std::views::drop(1)) {
        whole.sighting.count += other->sighting.count;
        whole.sighting.bytes += other->sighting.bytes;
        whole.births.insert(whole.births.end(), other->births.begin(), other->births.end());
        add_stacks(whole.sighting.stacks, other->sighting.stacks);
      }
      // Each library's start loses a little at many places, but at none of them again and again.
      const bool goes_on =
          std::ranges::any_of(portions, [&](const Portion* one) { return recurs(*one); });
      judge_loss(whole, goes_on, snapshot);
    }
  }

  bool recurs(const Portion& portion) const {
    const std::int64_t span = census_after(portion.births.back().first).activity -
                              census_after(portion.births.front().first).activity;
    return portion.births.size() >= 4 && 8 * span >= census_after(censuses_.size()).activity;
  }

  void judge_loss(const Portion& portion, bool goes_on, const ProgramSnapshot& snapshot) {
    constexpr std::int64_t many_blocks = 10;
    const Sighting& sighting = portion.sighting;
    const bool is_error = goes_on || sighting.kind == Sight::freed_twice ||
                          (portion.is_own && sighting.count >= many_blocks);
    if (!is_error && (!portion.is_own || snapshot.has_other_threads)) {
      lost_once += sighting.bytes;
      return;
    }
    std::vector<Violation> one;
    add_sighting(one, sighting, culprit_of(sighting));
    one.front().severity = is_error ? Severity::error : Severity::warning;
    const std::uint32_t first = std::ranges::min(portion.births).first;
    const std::int64_t time =
        census_after(snapshot.censuses).milliseconds - census_after(first).milliseconds;
    // A run of a moment has no rate.
    symptoms.push_back({one.front(), curve_of(births_of(portion, snapshot), "lost"),
                        goes_on ? rate_of(sighting.bytes, time) : 0});
    explained_ += symptoms.back().per_second;
  }

  void judge_holders(const ProgramSnapshot& snapshot) {
    for (const Portion& portion : snapshot.portions) {
      const auto is_known = [&](std::uint32_t origin) {
        return explained_origins_.contains(origin);
      };
      if (portion.sighting.kind != Sight::held_memory || judged_holders_.contains(portion.holder) ||
          2 * std::ranges::count_if(portion.whole_origins, is_known) >
              std::ssize(portion.whole_origins))
        continue;
      constexpr std::int64_t few_blocks = 8;
      Series levels = series_of(portion.whole_origins);
      std::optional<Rise> rise =
          rise_of(levels, censuses_, least_held_rise, portion.sighting.count <= few_blocks);
      // Where a line's blocks have several holders, their ages tell whose part grows.
      if (!rise && rise_of(series_of(portion.shared_origins), censuses_, least_held_rise)) {
        rise = rise_of(levels = births_of(portion, snapshot), censuses_, least_held_rise / 2);
        // An early snapshot cannot tell that from a warm-up.
        if (rise && is_early(snapshot)) {
          has_open_growth_ = has_open_growth_ || !portion.is_bounded;
          continue;
        }
      }
      if (!rise) continue;
      explained_origins_.insert(portion.whole_origins.begin(), portion.whole_origins.end());
      judged_holders_.insert(portion.holder);
      explained_ += rate_of(rise->height, rise->milliseconds);
      if (!portion.is_bounded) add_holder(portion, *rise, std::move(levels));
    }
    for (const Portion& portion : snapshot.portions) judged_holders_.insert(portion.holder);
  }

  /// On busy cores one may take so long that the next is never begun.
  bool is_early(const ProgramSnapshot& snapshot) const {
    return 2 * census_after(snapshot.censuses).activity < census_after(censuses_.size()).activity;
  }

  void add_holder(const Portion& portion, const Rise& rise, Series levels) {
    Violation& violation = add_rise(Clause::holder_grows, portion.holder, rise,
                                    curve_of(std::move(levels), "held"), &portion);
    violation.held_by = portion.held_by;
    const auto place = std::ranges::find(violation.stacks, holder_title, &Stack::title);
    if (place == violation.stacks.end()) return;
    // A compiler adds a number to the name of a function's static variable.
    if (!place->frames.empty() && place->frames.front().ends_with(')'))
      violation.held_by = violation.function =
          text("{} ({})", split(name_in_frame(place->frames.front()), '.').front(), portion.holder);
    violation.stacks.erase(place);
  }

  Violation& add_rise(Clause clause, std::string culprit, const Rise& rise, Curve curve,
                      const Portion* portion, const std::string& cause = "") {
    Violation violation = violation_of(state(clause, rise.milliseconds, rise.height, cause));
    violation.function = std::move(culprit);
    if (portion) violation.stacks = portion->sighting.stacks;
    curve.milliseconds.resize(rise.last + 1);
    curve.values.resize(rise.last + 1);
    return symptoms
        .emplace_back(Symptom{std::move(violation), std::move(curve),
                              rate_of(rise.height, rise.milliseconds)})
        .violation;
  }

  /// The largest of that kind that was made all through the run, or null.
  const Portion* likeliest(Sight kind) const {
    const Portion* found = nullptr;
    for (const ProgramSnapshot& snapshot : process_.snapshots) {
      for (const Portion& portion : snapshot.portions) {
        if (portion.sighting.kind == kind && recurs(portion) &&
            (!found || portion.sighting.bytes > found->sighting.bytes))
          found = &portion;
      }
    }
    return found;
  }

  void judge_handles(std::int64_t Census::* gauge, Sight kind, Clause clause, const char* unit) {
    const std::optional<Rise> rise = rise_of(series_of(gauge), censuses_, least_handle_rise);
    if (!rise) return;
    const Portion* portion = likeliest(kind);
    add_rise(clause, portion ? culprit_of(portion->sighting) : "the program", *rise,
             curve_of(series_of(gauge), unit, unit), portion);
  }

  void judge_resident_size() {
    const std::optional<Rise> rise =
        rise_of(series_of(&Census::resident_bytes), censuses_, least_resident_rise);
    if (!rise || 2 * explained_ >= rate_of(rise->height, rise->milliseconds)) return;
    const auto rise_in = [&](std::int64_t Census::* gauge) {
      return censuses_[rise->last].*gauge - censuses_[rise->first].*gauge;
    };
    const std::int64_t files = rise_in(&Census::shared_bytes);
    const std::int64_t heap = rise_in(&Census::heap_bytes);
    const std::int64_t gaps = rise_in(&Census::gap_bytes);
    const auto [bytes, cause] = std::max({std::pair<std::int64_t, std::string>{files, "files"},
                                          {heap, "heap"},
                                          {gaps, "gaps"},
                                          {rise->height - files - heap - gaps, "pool"}});
    const Portion* portion =
        cause == "files" || cause == "pool" ? likeliest(Sight::size_piles_up) : nullptr;
    add_rise(Clause::resident_size_rises, portion ? culprit_of(portion->sighting) : "the program",
             *rise, curves().front(), portion, cause);
  }

  const ProcessObservation& process_;
  const std::vector<Census>& censuses_;
  std::map<std::uint32_t, std::vector<std::pair<std::size_t, std::int64_t>>> changes_;
  std::set<std::uint32_t> explained_origins_;
  /// The latest snapshot that has a holder decides about it.
  std::set<std::string> judged_holders_;
  bool has_open_growth_ = false;
  /// The bytes per second of all that is lost or held, in bounded containers too.
  double explained_ = 0;
};

void add_to_findings(const Symptom& symptom, const CaseResult& process,
                     std::vector<Finding>& findings) {
  const Violation& violation = symptom.violation;
  const FindingKey key = key_of(process, violation);
  auto known = std::ranges::find(findings, key, &Finding::key);
  if (known == findings.end()) {
    known = findings.insert(known, {.key = key,
                                    .trigger = "as it runs",
                                    .example = process.test,
                                    .detail = violation.detail,
                                    .held_by = violation.held_by,
                                    .confirmation = Confirmation::repeated,
                                    .curve = symptom.curve});
  }
  add_once(known->cases, process.test);
  add_stacks(known->stacks, violation.stacks);
  known->per_second = std::max(known->per_second, symptom.per_second);
}

}  // namespace

Run decide_program(Run run, const std::vector<ProcessObservation>& processes) {
  TargetSummary& target = run.targets.front();
  target.paths = {{"processes", "processes", true}};
  std::size_t most_censuses = 0;
  for (const ProcessObservation& process : processes) {
    ProcessJudge judge(process);
    CaseResult& result = run.cases.emplace_back(CaseResult{.target = target.name,
                                                           .path = "processes",
                                                           .unchecked = process.unchecked,
                                                           .test = process.name});
    if (process.censuses.size() >= fewest_censuses) result.curves = judge.curves();
    if (process.awaits_snapshot) result.unchecked.push_back({Why::scan_failed});
    if (judge.has_unseen_growth()) result.unchecked.push_back({Why::growth_unseen});
    for (const Symptom& symptom : judge.symptoms) {
      result.violations.push_back(symptom.violation);
      if (symptom.violation.severity == Severity::error) result.status = Status::failed;
      add_to_findings(symptom, result, run.findings);
    }
    if (target.program) target.program->lost_once += judge.lost_once;
    most_censuses = std::max(most_censuses, process.censuses.size());
  }
  if (!processes.empty() && most_censuses < fewest_censuses)
    target.blind_spots.push_back({Why::too_short_to_watch});
  std::ranges::stable_sort(run.findings, {}, [](const Finding& one) {
    return std::tuple(one.key.severity, one.curve->unit != "bytes", -one.per_second,
                      one.curve->values.empty() ? 0 : -one.curve->values.back());
  });
  return run;
}

}  // namespace lifetime
