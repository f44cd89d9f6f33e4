#include <gtest/gtest.h>

#include <random>

#include "tests/unit/case_builder.hpp"

namespace lifetime {
namespace {

using Broken = std::set<std::string>;
const Strings drop{"t = import", "drop t"};

TEST(Ownership, OneReleaseAtTheLastDropPasses) {
  EXPECT_EQ(CaseBuilder(drop).step().lend().alias(0).step().release().judge().status,
            Status::passed);
}

TEST(Ownership, ACopyMayReleaseAtOnce) {
  const CaseResult result = CaseBuilder(drop).step().lend().release().copy(0).step().judge();
  EXPECT_EQ(result.status, Status::passed);
  EXPECT_TRUE(contains(result.facts, Fact::copied));
}

TEST(Ownership, AHolderWithoutAnAddressCannotBeReleasedEarly) {
  EXPECT_EQ(CaseBuilder(drop).step().lend().release().step().broken(), Broken{});
}

TEST(Ownership, AMissedReleaseNeedsNoAddress) {
  EXPECT_EQ(CaseBuilder(drop).step().lend().step().broken(), Broken{"error missed-release"});
}

TEST(Ownership, ATensorThatIsNeverClosedOwesNoReleaseButOneInAScopeDoes) {
  EXPECT_EQ(CaseBuilder({"t = import", "drop t unclosed"}).step().lend().step().broken(), Broken{});
  CaseBuilder scoped({"scope", "t = import", "drop t to-scope", "leave"});
  EXPECT_EQ(scoped.step().step().lend().step().step().broken(), Broken{"error missed-release"});
}

TEST(Ownership, ANullDeleterExpectsNoRelease) {
  EXPECT_EQ(CaseBuilder(drop).step().lend(loan::needs_no_release).step().broken(), Broken{});
}

TEST(Ownership, ARefusalMustStillAddUp) {
  CaseBuilder refused(drop);
  refused.step().lend().event(EventKind::step_refused);
  EXPECT_EQ(refused.broken(), Broken{"error missed-release"});
  EXPECT_EQ(refused.release(release_by::capsule).judge().status, Status::refused);
  EXPECT_EQ(refused.release().broken(), Broken{"error double-release"});
}

TEST(Ownership, ACauseHidesItsSymptoms) {
  CaseBuilder early(drop);
  early.step().lend().release().alias(0).event(EventKind::touched).step();
  EXPECT_EQ(early.broken(Ending::crashed), Broken{"error early-release"});
}

TEST(Ownership, ACrashOwesNoRelease) {
  EXPECT_EQ(CaseBuilder(drop).step().lend().broken(Ending::crashed), Broken{"error crash"});
}

TEST(Ownership, AnIllegalDescriptorMakesACrashAWarning) {
  CaseBuilder illegal(drop, "float32[-1]");
  EXPECT_EQ(illegal.step().lend().broken(Ending::crashed), Broken{"warning crash"});
}

TEST(Ownership, EndingABufferExportButKeepingThePointerIsAWarning) {
  CaseBuilder buffer(drop);
  buffer.step().lend().event(EventKind::buffer_offered).event(EventKind::buffer_acquired);
  buffer.event(EventKind::buffer_released).alias(0).step().release();
  EXPECT_EQ(buffer.broken(), Broken{"warning early-release"});
}

/// A tensor and some views, dropped in a random order; the blob is released at the given drops.
Broken judge_random_lifecycle(std::mt19937& random, int holders,
                              const std::multiset<int>& releases) {
  Strings steps{"h0 = import"};
  std::vector<int> order{0};
  for (int holder = 1; holder < holders; ++holder) {
    steps.push_back(text("h{} = view h{}", holder, random() % holder));
    order.push_back(holder);
  }
  std::ranges::shuffle(order, random);
  for (const int holder : order) steps.push_back(text("drop h{}", holder));
  CaseBuilder built(steps);
  built.step().lend();
  for (int holder = 1; holder < holders; ++holder) built.step().alias(holder);
  for (int dropped = 0; dropped < holders; ++dropped) {
    built.step();
    for (std::size_t i = 0; i < releases.count(dropped); ++i) built.release();
    for (const int alive : std::span(order).subspan(dropped + 1)) built.alias(alive);
  }
  return built.broken();
}

TEST(Ownership, OnlyOneReleaseAtTheLastDropPassesInAnyLifecycle) {
  std::mt19937 random(1);
  for (int trial = 0; trial < 300; ++trial) {
    const int holders = 2 + trial % 6;
    const int last = holders - 1;
    const int early = static_cast<int>(random() % last);
    EXPECT_EQ(judge_random_lifecycle(random, holders, {last}), Broken{});
    EXPECT_EQ(judge_random_lifecycle(random, holders, {}), Broken{"error missed-release"});
    EXPECT_EQ(judge_random_lifecycle(random, holders, {early}), Broken{"error early-release"});
    EXPECT_EQ(judge_random_lifecycle(random, holders, {early, last}),
              Broken{"error double-release"});
  }
}

}  // namespace
}  // namespace lifetime
