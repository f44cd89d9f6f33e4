#pragma once

#include <compare>

#include "harness/model/names.hpp"

namespace lifetime {

/// How a check's example is varied.
enum class Change : std::uint8_t {
  empty,
  one_element,
  not_contiguous,
  transposed,
  other_dtype,
  other_kind,
  complex,
  text,
  other_shape,
  larger,
  higher_rank,
  lower_rank,
  read_only,
  other_values,
};
const Strings& names_of(Change);

struct Variation {
  std::string parameter;
  Change change = Change::empty;

  auto operator<=>(const Variation&) const = default;
};

/// Reads "b.empty".
Variation parse_variation(std::string_view words);
std::string variation_text(const Variation& variation);

/// What triggers call it, the more general first.
Strings tags_of(const Variation& variation);

/// What a check is called with: its examples, with these variations.
struct Arguments {
  std::string name;
  std::vector<Variation> variations;
};

/// Named after the variations.
Arguments arguments_with(std::vector<Variation> variations);

/// The examples; then each possible variation alone; then each change made to all that allow it.
std::vector<Arguments> arguments_to_try(const std::vector<Variation>& possible);

Strings tags_of(const Arguments& arguments);
std::string describe(const Arguments& arguments);

}  // namespace lifetime
