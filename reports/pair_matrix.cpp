#include "reports/pair_matrix.hpp"

#include <map>

#include "harness/model/abilities.hpp"

namespace lifetime {
namespace {

std::string cell_of(const Tally& tally) {
  Strings parts{text("{} passed", grouped(tally.passed))};
  if (tally.failed > 0) parts.push_back(text("{} failed", grouped(tally.failed)));
  if (tally.refused > 0) parts.push_back(text("{} refused", grouped(tally.refused)));
  if (tally.not_checked > 0) parts.push_back(text("{} unchecked", grouped(tally.not_checked)));
  return join(parts, ", ");
}

}  // namespace

std::vector<Strings> pair_matrix(const Run& run) {
  Strings sides;
  for (const TargetSummary& target : run.targets) {
    if (!is_pair(target.name)) continue;
    for (const std::string& side : split(target.name, pair_mark)) add_once(sides, side);
  }
  if (sides.empty()) return {};
  std::map<std::string, Tally> tallies;
  for (const CaseResult& result : run.cases)
    tallies[result.target].add(result, *find_named(run.targets, result.target));
  std::vector<Strings> rows{{"producer to consumer"}};
  for (const std::string& producer : sides) {
    rows.front().push_back(producer);
    Strings& row = rows.emplace_back(Strings{producer});
    for (const std::string& consumer : sides) {
      const auto found = tallies.find(text("{}{}{}", producer, pair_mark, consumer));
      row.push_back(found == tallies.end() ? "-" : cell_of(found->second));
    }
  }
  return rows;
}

}  // namespace lifetime
