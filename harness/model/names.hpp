#pragma once

#include <string_view>

#include "harness/model/errors.hpp"
#include "harness/model/text.hpp"

namespace lifetime {

/// An enum with a `names_of` overload, which spells its values in order.
template <class Enum>
concept Named = requires(Enum value) { names_of(value); };

template <Named Enum>
const std::string& name_of(Enum value) {
  return names_of(value).at(static_cast<std::size_t>(value));
}

/// Whether a table's rows follow their enumeration, so that a value is its row's index.
template <class Table, class Key>
constexpr bool is_in_order(const Table& rows, Key key, std::size_t first = 0) {
  return std::ranges::all_of(
      rows, [&](const auto& row) { return static_cast<std::size_t>(row.*key) == first++; });
}

/// One column of a table, for `names_of`.
template <class Table, class Name>
Strings names_in(const Table& rows, Name name) {
  Strings names;
  for (const auto& row : rows) names.emplace_back(row.*name);
  return names;
}

template <Named Enum>
Enum parse_name(std::string_view name, std::string_view what) {
  const Strings& names = names_of(Enum{});
  const auto found = std::ranges::find(names, name);
  if (found == names.end()) {
    throw InputError(text("unknown {} '{}'; {}", what, name, suggestion(name, names)));
  }
  return static_cast<Enum>(found - names.begin());
}

}  // namespace lifetime
