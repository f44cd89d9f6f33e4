#include <gtest/gtest.h>

#include <random>

#include "reports/baseline/case_patterns.hpp"
#include "reports/baseline/toml_comments.hpp"
#include "reports/baseline/version_range.hpp"

namespace lifetime {
namespace {

std::vector<CaseResult> all_cases() {
  std::vector<CaseResult> cases;
  cases.reserve(60);
  for (int i = 0; i < 60; ++i) {
    cases.push_back({"target", text("p{}", i % 3), text("l{}", i % 4), text("t{}", i % 5)});
  }
  return cases;
}

TEST(CasePatterns, HoldAnySetOfCasesThroughTheirText) {
  const std::vector<CaseResult> cases = all_cases();
  std::mt19937 random(1);
  for (unsigned percent = 0; percent <= 100; ++percent) {
    CasePatterns::Cases members;
    CasePatterns::Cases others;
    for (const CaseResult& result : cases)
      (random() % 100 < percent ? members : others).push_back(&result);
    for (const auto& made :
         {CasePatterns::exactly(members), CasePatterns::separating(members, others)}) {
      const CasePatterns read(made.lines());
      for (const CaseResult& result : cases)
        EXPECT_EQ(read.matches(result), contains(members, &result));
    }
  }
}

TEST(CasePatterns, AreAsGeneralAsTheOthersAllow) {
  const std::vector<CaseResult> cases = all_cases();
  CasePatterns::Cases members;
  CasePatterns::Cases others;
  for (const CaseResult& result : cases)
    (result.tensor < "t2" ? members : others).push_back(&result);
  EXPECT_EQ(CasePatterns::separating(members, others).lines(), Strings{"*/*/{t0,t1}"});
}

TEST(VersionRange, ComparesNumbersAndTakesABoundForAllItsReleases) {
  for (const char* range : {"", "2.14", "2.*", ">=2.9, <3", "<=2.14", "!=2.1", ">2.14.0"}) {
    EXPECT_TRUE(is_in_range("2.14.1+cpu", range)) << range;
  }
  for (const char* range : {"2.1", "<2.14", ">2.14", ">=2.9, <2.10", "!=2"}) {
    EXPECT_FALSE(is_in_range("2.14.1+cpu", range)) << range;
  }
  EXPECT_FALSE(is_in_range("unknown", "<9"));
  for (const char* range : {"new", "=>2", "2,", "1 - 2"})
    EXPECT_THROW(is_in_range("1", range), InputError);
}

TEST(TomlComments, BelongToTheTableThatTheyStandAboveOrIn) {
  const std::map<std::size_t, Strings> expected{
      {0, {"# a"}}, {4, {"# b", "# c"}}, {8, {"# d", "# e"}}};
  EXPECT_EQ(
      comments_by_table("# a\nx = '#'\n# b\n[[t]]\ny = \"\"\"\n[#\\\"\"\"\" # c\n# d\n[[t]]\n# e"),
      expected);
}

}  // namespace
}  // namespace lifetime
