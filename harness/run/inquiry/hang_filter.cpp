#include "harness/run/inquiry/hang_filter.hpp"

#include "harness/model/tags.hpp"

namespace lifetime {
namespace {

Strings tags_of(const Case& subject) {
  Strings tags = subject.with_input([](const auto& input) { return tags_of(input); });
  for (const std::string& tag : tags_of(*subject.lifecycle)) tags.push_back(tag);
  tags.push_back(subject.entry().function);
  return tags;
}

Strings names_of(const Case& subject) {
  return {"tensor " + subject.input_name(), "lifecycle " + subject.lifecycle->name};
}

}  // namespace

void HangFilter::add(const Case& subject, const CaseResult& result) {
  const Strings names = names_of(subject);
  const auto hang = std::ranges::find(result.violations, Rule::hang, &Violation::rule);
  if (hang == result.violations.end()) {
    if (result.status != Status::passed || !result.violations.empty()) return;
    for (const std::string& function : result.functions) {
      by_function_[function].ended.insert(names.begin(), names.end());
    }
    return;
  }
  History& history = by_function_[hang->function];
  const Strings tags = tags_of(subject);
  if (history.hangs++ == 0) history.common_tags = tags;
  std::erase_if(history.common_tags, [&](const std::string& tag) { return !contains(tags, tag); });
  history.hung.insert(names.begin(), names.end());
}

Reason HangFilter::reason_to_skip(const Case& next) const {
  constexpr int few = 3;
  constexpr int many = 10;
  for (const auto& [function, history] : by_function_) {
    if (history.hangs < few) continue;
    const Strings tags = tags_of(next);
    const auto has = [&](const std::string& tag) { return contains(tags, tag); };
    const auto only_hung = [&past = history](const std::string& name) {
      return past.hung.contains(name) && !past.ended.contains(name);
    };
    if (std::ranges::all_of(history.common_tags, has) &&
        (history.hangs >= many || history.ended.empty() ||
         std::ranges::any_of(names_of(next), only_hung))) {
      return state(Why::like_a_hang, function);
    }
  }
  return {};
}

}  // namespace lifetime
