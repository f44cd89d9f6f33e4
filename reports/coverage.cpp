#include "reports/coverage.hpp"

#include <map>

#include "reports/phrases.hpp"

namespace lifetime {
namespace {

/// Counts cases by reason, and remembers some of their tensors or tests.
class Reasons {
 public:
  void add(const std::string& reason, const CaseResult& result) {
    Entry& entry = entries_[reason];
    ++entry.cases;
    if (entry.tensors.size() <= 2)
      add_once(entry.tensors, result.test.empty() ? result.tensor : result.test);
  }

  Strings lines(std::size_t most) const {
    std::vector<std::pair<std::string, Entry>> sorted(entries_.begin(), entries_.end());
    std::ranges::stable_sort(sorted, std::greater{},
                             [](auto& entry) { return entry.second.cases; });
    Strings lines;
    std::int64_t others = 0;
    for (const auto& [reason, entry] : sorted) {
      if (lines.size() < most) {
        lines.push_back(text("{} ({}): {}", counted(entry.cases, "case"), examples(entry), reason));
      } else {
        others += entry.cases;
      }
    }
    if (others > 0) {
      lines.push_back(text("{} for {}, which --json lists", counted(others, "case"),
                           counted(std::ssize(sorted) - std::ssize(lines), "other reason")));
    }
    return lines;
  }

 private:
  struct Entry {
    std::int64_t cases = 0;
    Strings tensors;
  };

  static std::string examples(const Entry& entry) {
    const Strings& all = entry.tensors;
    return all.size() <= 2 ? join(all, ", ") : text("{}, {}, ...", all[0], all[1]);
  }

  std::map<std::string, Entry> entries_;
};

// A saved report has its reasons only as sentences.
bool follows_from_the_target(const std::string& line) {
  return line.find(": values not ") != std::string::npos || line.ends_with("outlive the host");
}

bool is_inapplicable(const std::string& line) {
  const auto has = [&](const char* words) { return line.find(words) != std::string::npos; };
  return (has(": it lacks ") || has(": it has no steps ")) && !has("--");
}

}  // namespace

Coverage coverage_of(const Run& run, const TargetSummary& target) {
  Coverage coverage;
  std::map<std::string, Tally> tallies;
  Reasons refused;
  Reasons copied;
  Reasons skipped;
  Reasons not_checked;
  for (const CaseResult& result : run.cases) {
    if (result.target != target.name) continue;
    tallies[result.path].add(result, target);
    if (result.status == Status::refused) refused.add(words_of(result.reason), result);
    if (result.status == Status::skipped) skipped.add(words_of(result.reason), result);
    for (const std::string& why : lines_of(result.unchecked)) not_checked.add(why, result);
    if (contains(result.facts, Fact::copied) && !result.functions.empty()) {
      copied.add(text("{} made a copy, and could release at once", result.functions.front()),
                 result);
    }
  }
  for (const PathSummary& path : target.paths) {
    if (tallies.contains(path.id)) coverage.paths.push_back({path.id, tallies[path.id]});
  }
  coverage.refused = refused.lines(4);
  coverage.copied = copied.lines(3);
  for (const MeterState& meter : target.meters) {
    if (meter.on) continue;
    (meter.is_inapplicable ? coverage.not_applicable : coverage.not_checked)
        .push_back(text("the {} meter is off: {}", meter.name, words_of(meter.reason)));
  }
  for (const std::string& line : lines_of(target.blind_spots)) coverage.not_checked.push_back(line);
  coverage.in_users_hands = coverage.not_checked;
  for (const std::string& line : lines_of(target.lacks)) {
    (is_inapplicable(line) ? coverage.not_applicable : coverage.not_checked).push_back(line);
    if (is_inapplicable(line)) continue;
    // The names of lifecycles are for those who write their own.
    const bool has_names = line.find(": it lacks ") != std::string::npos ||
                           line.find(": it is called ") != std::string::npos;
    coverage.in_users_hands.push_back(has_names ? "some cases" + line.substr(line.find(": it "))
                                                : line);
  }
  for (const std::string& line : skipped.lines(4)) {
    coverage.not_checked.push_back(line);
    coverage.in_users_hands.push_back(line);
  }
  for (const std::string& line : not_checked.lines(8)) {
    coverage.not_checked.push_back(line);
    if (!follows_from_the_target(line)) coverage.in_users_hands.push_back(line);
  }
  return coverage;
}

}  // namespace lifetime
