#include "harness/run/explore/call_generator.hpp"

#include <map>

namespace lifetime {

std::vector<Arguments> generate_arguments(const Entry& check, std::uint64_t seed) {
  constexpr int most_mixed = 200;
  std::map<std::string, std::vector<Variation>> by_parameter;
  for (const Variation& one : check.variations) by_parameter[one.parameter].push_back(one);
  Dice dice(seed, -1);
  std::vector<Arguments> all = arguments_to_try(check.variations);
  for (int i = 0; i < most_mixed && by_parameter.size() > 1; ++i) {
    std::vector<Variation> mixed;
    for (const auto& [parameter, variations] : by_parameter) {
      if (!dice.one_in(3)) mixed.push_back(dice.pick(variations));
    }
    all.push_back(arguments_with(std::move(mixed)));
  }
  return all;
}

Strings generate_calls(const Abilities& target, Dice& dice) {
  std::vector<Manner> manners = target.manners;
  std::erase(manners, Manner::on_threads);
  Strings steps;
  Strings live;
  Strings results;
  const auto add_result = [&](const std::string& how) {
    live.push_back(results.emplace_back(text("r{}", steps.size())));
    steps.push_back(text("{} = {}", live.back(), how));
  };
  const auto drop_one = [&] {
    const std::string name = dice.pick(live);
    steps.push_back(
        text("drop {}{}", name, dice.one_in(5) ? " " + name_of(dice.pick(manners)) : ""));
    std::erase(live, name);
    std::erase(results, name);
  };
  for (const int length = 3 + dice.below(16); std::ssize(steps) < length;) {
    const int roll = dice.below(10);
    if (results.empty() || roll < 3) {
      const std::string arguments = live.emplace_back(text("t{}", steps.size()));
      steps.push_back(text("{} = import{}", arguments, dice.one_in(3) ? " example" : ""));
      add_result("call " + arguments);
    } else if (roll < 7) {
      drop_one();
    } else if (roll < 8) {
      steps.push_back("read " + dice.pick(results));
    } else {
      add_result((roll < 9 ? "call " : "share ") + dice.pick(results));
    }
  }
  while (!live.empty()) drop_one();
  return steps;
}

}  // namespace lifetime
