#pragma once

#include <span>
#include <string_view>

#include "harness/model/names.hpp"

namespace lifetime {

enum class Rule : std::uint8_t {
  missed_release,
  double_release,
  early_release,
  use_after_release,
  wrong_deleter_argument,
  dangling_export,
  owner_leak,
  deferred_release,
  heap_growth,
  rss_growth,
  exception_lost,
  protocol,
  wrong_data,
  unclear_ownership,
  crash,
  hang,
  memory_error,
  data_race,
};
const Strings& names_of(Rule);

enum class Severity : std::uint8_t { error, warning };
const Strings& names_of(Severity);

struct RuleInfo {
  Rule rule;
  std::string_view id;
  /// Completes "torch 2.1.2 ...".
  std::string_view headline;
  std::string_view broken_when;
  std::string_view seen_by;
  std::string_view mend;
};

std::span<const RuleInfo> all_rules();
const RuleInfo& info_of(Rule rule);

/// Rules that only a loop can show.
inline bool is_growth(Rule rule) {
  return rule == Rule::heap_growth || rule == Rule::rss_growth || rule == Rule::deferred_release;
}

/// One fault shows under different rules, depending on who holds the memory.
inline Rule family_of(Rule rule) {
  if (rule == Rule::owner_leak) return Rule::missed_release;
  return rule == Rule::dangling_export ? Rule::early_release : rule;
}

/// Rules that show when a holder is read, and that the read itself does not break.
inline bool is_shown_by_reading(Rule rule) {
  return rule == Rule::wrong_data || rule == Rule::early_release || rule == Rule::dangling_export;
}

}  // namespace lifetime
