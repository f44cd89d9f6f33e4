#include "harness/judge/causes.hpp"

namespace lifetime {
namespace {

/// The rules whose breaking follows from `cause`, and is not reported beside it.
std::vector<Rule> symptoms_of(const Violation& cause) {
  using enum Rule;
  std::vector<Rule> growth{heap_growth, rss_growth, deferred_release};
  const auto with_growth = [&](std::vector<Rule> rules) {
    rules.insert(rules.end(), growth.begin(), growth.end());
    return rules;
  };
  if (cause.rule == missed_release) return with_growth({owner_leak});
  if (cause.rule == owner_leak) return growth;
  if (cause.severity == Severity::warning) return {};
  switch (cause.rule) {
    case protocol:
      return {double_release, early_release, dangling_export, use_after_release, wrong_data};
    // With several blobs out, the ledger has had to guess which one was meant.
    case wrong_deleter_argument:
      return {early_release, dangling_export, use_after_release, wrong_data};
    case double_release:
      return {early_release, dangling_export, use_after_release, wrong_data, crash};
    case early_release:
      return with_growth(
          {dangling_export, use_after_release, wrong_data, crash, owner_leak, memory_error});
    // The harness abandons a dangling export, and with it all that the export holds.
    case dangling_export:
      return with_growth(
          {use_after_release, wrong_data, crash, missed_release, owner_leak, memory_error});
    case use_after_release: return {wrong_data, crash};
    // A sanitizer ends the process when it has reported.
    case memory_error:
    case data_race: return with_growth({wrong_data, crash});
    default: return {};
  }
}

}  // namespace

void keep_causes(std::vector<Violation>& violations) {
  const std::vector<Violation> all = violations;
  std::erase_if(violations, [&](const Violation& violation) {
    return std::ranges::any_of(all, [&](const Violation& other) {
      const bool is_graver_form = other.rule == violation.rule && other.rule != Rule::protocol &&
                                  other.severity < violation.severity;
      return is_graver_form || contains(symptoms_of(other), violation.rule);
    });
  });
}

}  // namespace lifetime
