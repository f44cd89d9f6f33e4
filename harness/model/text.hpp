#pragma once

#include <fmt/format.h>

#include <algorithm>
#include <cstdint>
#include <string>
#include <string_view>
#include <vector>

namespace lifetime {

using Strings = std::vector<std::string>;

std::string format_arguments(fmt::string_view pattern, fmt::format_args arguments);

/// fmt::format, with the formatting code compiled once instead of in every file.
template <class... Arguments>
std::string text(fmt::format_string<Arguments...> pattern, Arguments&&... arguments) {
#if FMT_VERSION >= 100000
  return format_arguments(pattern.get(), fmt::make_format_args(arguments...));
#else
  return format_arguments(pattern, fmt::make_format_args(arguments...));
#endif
}

template <class Range, class Value>
bool contains(const Range& range, const Value& value) {
  return std::find(range.begin(), range.end(), value) != range.end();
}

template <class Value>
void add_once(std::vector<Value>& values, const Value& value) {
  if (!contains(values, value)) values.push_back(value);
}

std::string join(const Strings& parts, std::string_view separator);
Strings split(std::string_view whole, char separator);
std::string_view trim(std::string_view padded);

/// 12345 as "12,345".
std::string grouped(std::int64_t number);
/// "1 case", "2 cases".
std::string counted(std::int64_t number, std::string_view noun);
/// 1153434 as "1.1 MiB".
std::string byte_size(double bytes);

std::size_t edit_distance(std::string_view one, std::string_view other);

/// "did you mean 'x'?" if a known word is close to the given one, else a list of the known words.
std::string suggestion(std::string_view given, const Strings& known);

/// 11 as "SIGSEGV (Segmentation fault)".
std::string signal_text(int signal);

/// The same on every machine and in every release.
std::uint64_t stable_hash(std::string_view words);

/// Letters, digits, '_' and '-': a name that can stand in a case id.
bool is_plain_name(std::string_view name);

}  // namespace lifetime
