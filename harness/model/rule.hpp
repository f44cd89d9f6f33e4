#pragma once

#include <optional>
#include <span>
#include <string_view>

#include "harness/model/meter.hpp"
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
  stolen_reference,
  handle_growth,
  uncollectable_cycle,
};
const Strings& names_of(Rule);

enum class Severity : std::uint8_t { error, warning };
const Strings& names_of(Severity);

/// A set of rules.
class Rules {
 public:
  constexpr Rules(std::initializer_list<Rule> rules = {}) {
    for (const Rule rule : rules) bits_ |= 1U << static_cast<unsigned>(rule);
  }
  constexpr bool has(Rule rule) const { return (bits_ >> static_cast<unsigned>(rule) & 1U) != 0; }

 private:
  std::uint32_t bits_ = 0;
};

/// How the judge treats a rule.
struct RuleTraits {
  /// What follows from it in the same case, and is not reported beside it.
  Rules symptoms;
  /// Growth follows from it too.
  bool explains_growth = false;
  /// Only a loop can show it.
  bool is_growth = false;
  /// Something is kept, which may turn out to be a cache.
  bool keeps = false;
  /// A meter records it as a fact, so it is an error even if it does not repeat. Races are real.
  bool is_recorded = false;
  /// It shows when a holder is read, and the read itself does not break it.
  bool shown_by_reading = false;
  /// The same fault shows as that rule, where another party holds the memory.
  std::optional<Rule> twin;
  /// The meter without which it cannot be seen.
  std::optional<Meter> meter;
};

struct RuleInfo {
  Rule rule;
  std::string_view id;
  /// Completes "from_dlpack ...".
  std::string_view headline;
  std::string_view broken_when;
  std::string_view seen_by;
  std::string_view mend;
  RuleTraits traits;
  /// Completes "check_blend ...", where `headline` would not fit a check.
  std::string_view headline_of_a_check;
};

std::span<const RuleInfo> all_rules();
const RuleInfo& info_of(Rule rule);

inline bool is_growth(Rule rule) { return info_of(rule).traits.is_growth; }
inline bool keeps_something(Rule rule) { return info_of(rule).traits.keeps; }
inline bool is_shown_by_reading(Rule rule) { return info_of(rule).traits.shown_by_reading; }
inline Rule family_of(Rule rule) { return info_of(rule).traits.twin.value_or(rule); }

}  // namespace lifetime
