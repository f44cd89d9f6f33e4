#include "harness/run/inquiry/selection.hpp"

#include <fnmatch.h>

namespace lifetime {
namespace {

bool matches_glob(const std::string& pattern, const std::string& id) {
  return fnmatch(pattern.c_str(), id.c_str(), 0) == 0;
}

}  // namespace

std::vector<bool> Selection::select(const std::string& target, const Strings& ids) {
  std::vector<bool> selected(ids.size(), patterns_.empty());
  for (const std::string& pattern : patterns_) {
    for (std::size_t i = 0; i < ids.size(); ++i) {
      if (!matches_glob(pattern, ids[i])) continue;
      selected[i] = true;
      add_once(matched_, pattern);
    }
  }
  if (!ids.empty() && !contains(selected, true)) idle_targets_.push_back({"", target, ids.front()});
  for (const std::string& pattern : patterns_) {
    if (contains(matched_, pattern)) continue;
    // Most often a pattern has only left out one end of the id.
    const std::string widened = "*" + pattern + "*";
    constexpr std::size_t longest = 200;
    for (const std::string& id : ids) {
      const Distance distance{!matches_glob(widened, id),
                              edit_distance(pattern.substr(0, longest), id)};
      const auto [known, is_new] = nearest_.try_emplace(pattern);
      if (is_new || distance < known->second.first)
        known->second = {distance, {pattern, target, id}};
    }
  }
  return selected;
}

std::vector<Unmatched> Selection::idle_patterns() const {
  std::vector<Unmatched> idle;
  for (const auto& [pattern, nearest] : nearest_) {
    if (!contains(matched_, pattern)) idle.push_back(nearest.second);
  }
  return idle;
}

}  // namespace lifetime
