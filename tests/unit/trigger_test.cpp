#include "harness/judge/trigger.hpp"

#include <gtest/gtest.h>

namespace lifetime {
namespace {

std::string trigger(const std::vector<Strings>& failing, const std::vector<Strings>& passing) {
  int number = 0;
  const auto named = [&](const std::vector<Strings>& cases) {
    std::vector<Tagged> tagged;
    tagged.reserve(cases.size());
    for (const Strings& tags : cases) tagged.push_back({tags, {text("tensor t{}", number++)}});
    return tagged;
  };
  const std::vector<Tagged> first = named(failing);
  return find_trigger(first, named(passing));
}

TEST(Trigger, IsAlwaysWhenNothingPasses) { EXPECT_EQ(trigger({{"a view"}, {}}, {}), "always"); }

TEST(Trigger, LeavesOutTagsThatDoNotSeparate) {
  EXPECT_EQ(trigger({{"a view", "rank 0"}, {"rank 0"}}, {{"a view"}, {}}), "rank 0");
}

TEST(Trigger, JoinsTagsThatAreNeededTogether) {
  EXPECT_EQ(trigger({{"a view", "rank 0"}}, {{"a view"}, {"rank 0"}}), "a view, rank 0");
}

TEST(Trigger, ListsAlternatives) {
  EXPECT_EQ(trigger({{"a view"}, {"rank 0"}}, {{}}), "a view; or rank 0");
}

TEST(Trigger, NegatesATagOfThePassingCases) {
  EXPECT_EQ(trigger({{}, {"rank 0"}}, {{"a view"}}), "no view");
}

TEST(Trigger, FallsBackOnNames) { EXPECT_EQ(trigger({{"a view"}}, {{"a view"}}), "tensor t0"); }

}  // namespace
}  // namespace lifetime
