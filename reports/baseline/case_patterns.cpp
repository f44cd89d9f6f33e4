#include "reports/baseline/case_patterns.hpp"

#include <bit>
#include <map>
#include <utility>

namespace lifetime {
namespace {

/// A case's three names, or an empty one where any will do.
using Names = std::array<std::string_view, 3>;

/// `kept` has a bit for each name to keep.
Names names_of(const CaseResult& result, unsigned kept = 7) {
  Names names{result.path, result.lifecycle, result.tensor};
  for (std::size_t axis = 0; axis < names.size(); ++axis) {
    if ((kept >> axis & 1U) == 0) names[axis] = {};
  }
  return names;
}

/// A variation has "+" between its parameters, whose names are in any script.
bool is_name(std::string name) {
  constexpr unsigned first_beyond_ascii = 0x80;
  std::ranges::replace(name, '+', '.');
  std::ranges::replace_if(
      name, [](unsigned char letter) { return letter >= first_beyond_ascii; }, '_');
  return std::ranges::all_of(split(name, '.'), is_plain_name);
}

std::set<std::string> parse_names(std::string_view part, const std::string& line) {
  if (part == "*") return {};
  if (part.starts_with('{') && part.ends_with('}')) part = part.substr(1, part.size() - 2);
  std::set<std::string> names;
  for (const std::string& padded : split(part, ',')) {
    const std::string name(trim(padded));
    if (!is_name(name)) {
      throw InputError(text("in '{}', each part must be a name, {{a,list}} or *", line));
    }
    names.insert(name);
  }
  return names;
}

/// Patterns that fit none of `others` and together fit all `members`, the most general first.
std::set<Names> cover(CasePatterns::Cases members, const CasePatterns::Cases& others) {
  std::set<Names> chosen;
  for (int names_kept = 0; names_kept <= 3; ++names_kept) {
    std::map<Names, CasePatterns::Cases> candidates;
    for (unsigned kept = 0; kept < 8; ++kept) {
      if (std::popcount(kept) != names_kept) continue;
      for (const CaseResult* member : members)
        candidates[names_of(*member, kept)].push_back(member);
      for (const CaseResult* other : others) candidates.erase(names_of(*other, kept));
    }
    std::vector<std::pair<Names, CasePatterns::Cases>> sorted(candidates.begin(), candidates.end());
    std::ranges::stable_sort(sorted, std::greater{},
                             [](auto& entry) { return entry.second.size(); });
    std::set<const CaseResult*> covered;
    for (const auto& [names, cases] : sorted) {
      const std::size_t before = covered.size();
      covered.insert(cases.begin(), cases.end());
      if (covered.size() > before) chosen.insert(names);
    }
    std::erase_if(members, [&](const CaseResult* member) { return covered.contains(member); });
  }
  return chosen;
}

template <class Pattern>
Pattern pattern_of(const Names& names) {
  Pattern pattern;
  for (std::size_t axis = 0; axis < names.size(); ++axis) {
    if (!names[axis].empty()) pattern[axis].emplace(names[axis]);
  }
  return pattern;
}

}  // namespace

CasePatterns::CasePatterns(const Strings& lines) {
  for (const std::string& line : lines) {
    const Strings parts = split(line, '/');
    if (parts.size() != 3) throw InputError(text("write '{}' as PATH/LIFECYCLE/TENSOR", line));
    patterns_.push_back(
        {parse_names(parts[0], line), parse_names(parts[1], line), parse_names(parts[2], line)});
  }
}

/// Joins patterns that differ in one part only.
CasePatterns CasePatterns::joined(std::set<Pattern> patterns) {
  for (const std::size_t axis : {2, 1, 0}) {
    std::map<std::pair<Pattern, bool>, std::set<std::string>> groups;
    for (Pattern pattern : patterns) {
      std::set<std::string> names = std::exchange(pattern[axis], {});
      groups[{pattern, names.empty()}].merge(names);
    }
    patterns.clear();
    for (auto& [group, names] : groups) {
      Pattern pattern = group.first;
      pattern[axis] = std::move(names);
      patterns.insert(std::move(pattern));
    }
  }
  CasePatterns result;
  result.patterns_.assign(patterns.begin(), patterns.end());
  return result;
}

CasePatterns CasePatterns::exactly(const Cases& members) {
  std::set<Pattern> patterns;
  for (const CaseResult* member : members) patterns.insert(pattern_of<Pattern>(names_of(*member)));
  return joined(std::move(patterns));
}

CasePatterns CasePatterns::separating(const Cases& members, const Cases& others) {
  std::set<Pattern> patterns;
  for (const Names& names : cover(members, others)) patterns.insert(pattern_of<Pattern>(names));
  return joined(std::move(patterns));
}

bool CasePatterns::matches(const CaseResult& result) const {
  const auto fits = [](const std::set<std::string>& names, const std::string& name) {
    return names.empty() || names.contains(name);
  };
  return std::ranges::any_of(patterns_, [&](const Pattern& pattern) {
    return fits(pattern[0], result.path) && fits(pattern[1], result.lifecycle) &&
           fits(pattern[2], result.tensor);
  });
}

Strings CasePatterns::lines() const {
  Strings lines;
  for (const Pattern& pattern : patterns_) {
    Strings parts;
    for (const std::set<std::string>& names : pattern) {
      const std::string list = join({names.begin(), names.end()}, ",");
      parts.push_back(names.empty() ? "*" : names.size() == 1 ? list : "{" + list + "}");
    }
    lines.push_back(join(parts, "/"));
  }
  return lines;
}

std::int64_t CasePatterns::include(Cases members) {
  std::erase_if(members, [&](const CaseResult* member) { return matches(*member); });
  std::ranges::move(exactly(members).patterns_, std::back_inserter(patterns_));
  return std::ssize(members);
}

}  // namespace lifetime
