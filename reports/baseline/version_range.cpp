#include "reports/baseline/version_range.hpp"

#include <charconv>

#include "harness/model/errors.hpp"

namespace lifetime {
namespace {

using Numbers = std::vector<std::uint64_t>;

/// Takes "2.1.2" off the front of "2.1.2.post4".
Numbers take_numbers(std::string_view& rest) {
  Numbers numbers;
  while (numbers.empty() || rest.starts_with('.')) {
    std::uint64_t number = 0;
    const char* last = rest.data() + rest.size();
    const auto [end, error] =
        std::from_chars(rest.data() + (numbers.empty() ? 0 : 1), last, number);
    if (error != std::errc{}) break;
    numbers.push_back(number);
    rest = {end, last};
  }
  return numbers;
}

bool meets(Numbers version, std::string_view clause) {
  const std::size_t digits = std::min(clause.find_first_not_of("<>=! "), clause.size());
  const std::string_view relation = trim(clause.substr(0, digits));
  std::string_view rest = clause.substr(digits);
  const Numbers bound = take_numbers(rest);
  const Strings relations{"", "=", "==", "!=", "<", "<=", ">", ">="};
  if (bound.empty() || (!rest.empty() && rest != ".*") || !contains(relations, relation)) {
    throw InputError(text("'{}' is not a version range; write it as in \">=2.1, <2.15\"", clause));
  }
  if (version.empty()) return false;
  // A bound of 2.14 stands for all of 2.14.*.
  version.resize(bound.size());
  if (version == bound) return relation != "!=" && relation != "<" && relation != ">";
  return relation == "!=" || relation.starts_with(version < bound ? '<' : '>');
}

}  // namespace

bool is_in_range(std::string_view version, std::string_view range) {
  if (trim(range).empty()) return true;
  if (version.starts_with('v')) version.remove_prefix(1);
  const Numbers numbers = take_numbers(version);
  bool holds = true;
  for (const std::string& clause : split(range, ',')) holds = meets(numbers, trim(clause)) && holds;
  return holds;
}

}  // namespace lifetime
