#include "harness/model/variation.hpp"

#include <array>

#include "harness/model/text.hpp"

namespace lifetime {
namespace {

struct ChangeInfo {
  Change change;
  std::string_view name;
  /// Each completes "`b` ...". The second tells apart the changes that share the first.
  std::string_view general;
  std::string_view special;
};

constexpr auto changes = std::to_array<ChangeInfo>({
    {Change::empty, "empty", "is empty"},
    {Change::one_element, "one-element", "has one element"},
    {Change::not_contiguous, "not-contiguous", "is not contiguous", "is not contiguous, with gaps"},
    {Change::transposed, "column-major", "is not contiguous", "is in column-major order"},
    {Change::other_dtype, "other-dtype", "has another dtype", "has a dtype of another width"},
    {Change::other_kind, "other-kind", "has another dtype", "has a dtype of another kind"},
    {Change::complex, "complex", "has another dtype", "has a complex dtype"},
    {Change::text, "text", "has another dtype", "has a dtype of text"},
    {Change::other_shape, "other-shape", "has another shape", "has a shape that is one longer"},
    {Change::larger, "larger", "has another shape", "has a much larger shape"},
    {Change::higher_rank, "higher-rank", "has another rank", "has a higher rank"},
    {Change::lower_rank, "lower-rank", "has another rank", "has a lower rank"},
    {Change::read_only, "read-only", "is read-only"},
    {Change::other_values, "other-values", "has other values"},
});
static_assert(is_in_order(changes, &ChangeInfo::change));

/// "example", "b.empty" or "a+b.empty"; "a.empty+b.larger" where the changes differ.
std::string name_for(const std::vector<Variation>& variations) {
  std::string name;
  for (std::size_t i = 0; i < variations.size(); ++i) {
    const bool is_last = i + 1 == variations.size();
    const bool goes_on = !is_last && variations[i + 1].change == variations[i].change;
    name += goes_on ? variations[i].parameter : variation_text(variations[i]);
    if (!is_last) name += "+";
  }
  return name.empty() ? "example" : name;
}

}  // namespace

const Strings& names_of(Change) {
  static const Strings names = names_in(changes, &ChangeInfo::name);
  return names;
}

Variation parse_variation(std::string_view words) {
  const Strings parts = split(words, '.');
  if (parts.size() != 2 || parts[0].empty()) {
    throw InputError(text("'{}' is no variation; write PARAMETER.CHANGE, as in 'b.empty'", words));
  }
  return {parts[0], parse_name<Change>(parts[1], "change")};
}

std::string variation_text(const Variation& variation) {
  return variation.parameter + "." + name_of(variation.change);
}

Strings tags_of(const Variation& variation) {
  const ChangeInfo& info = changes.at(static_cast<std::size_t>(variation.change));
  Strings tags{text("`{}` {}", variation.parameter, info.general)};
  if (!info.special.empty()) tags.push_back(text("`{}` {}", variation.parameter, info.special));
  return tags;
}

Strings tags_of(const Arguments& arguments) {
  Strings tags;
  for (const Variation& variation : arguments.variations)
    std::ranges::move(tags_of(variation), std::back_inserter(tags));
  return tags;
}

std::string describe(const Arguments& arguments) {
  Strings words;
  for (const Variation& variation : arguments.variations)
    words.push_back(tags_of(variation).back());
  return words.empty() ? "the check's own arguments" : join(words, " and ");
}

Arguments arguments_with(std::vector<Variation> variations) {
  return {name_for(variations), std::move(variations)};
}

std::vector<Arguments> arguments_to_try(const std::vector<Variation>& possible) {
  std::vector all{arguments_with({})};
  for (const Variation& variation : possible) all.push_back(arguments_with({variation}));
  for (const ChangeInfo& info : changes) {
    std::vector<Variation> together = possible;
    std::erase_if(together, [&](const Variation& other) { return other.change != info.change; });
    if (together.size() > 1) all.push_back(arguments_with(std::move(together)));
  }
  return all;
}

}  // namespace lifetime
