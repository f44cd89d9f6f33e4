#include <gtest/gtest.h>

#include <csignal>
#include <fstream>

#include "harness/judge/decide.hpp"
#include "reports/baseline/baseline_file.hpp"
#include "reports/baseline/losses.hpp"
#include "reports/outcome.hpp"

namespace lifetime {
namespace {

using Tests = std::vector<TestObservation>;

Sighting lost_in(const std::string& function, std::int64_t bytes, const std::string& place = "f") {
  return {.function = function,
          .count = 1,
          .bytes = bytes,
          .stacks = {{allocation_title, {place}, place + " (x.so, x.c:1)"}}};
}

TestObservation test_with(const std::string& id, std::vector<Sighting> sightings = {}) {
  return {.id = id,
          .calls = {"x.f"},
          .is_native = true,
          .is_seen = true,
          .sightings = std::move(sightings)};
}

Run suite_of(Tests tests, Strings scopes = {""}) {
  return decide({.frame = {.targets = {{.name = suite_target, .scopes = std::move(scopes)}}},
                 .tests = std::move(tests)});
}

bool passes(const Baseline& baseline, Tests tests) {
  Run run = suite_of(std::move(tests));
  apply_baseline(baseline, run);
  return !has_failure(run);
}

Baseline baseline_of(Tests tests) {
  Baseline baseline;
  update_baseline(baseline, suite_of(std::move(tests)));
  return baseline;
}

TEST(Suite, HasAFindingForEachRuleAndFunction) {
  const lifetime::Run run =
      suite_of({test_with("a", {lost_in("x.f", 8), {.kind = Sight::stolen, .function = "x.f"}}),
                test_with("b"), test_with("c", {lost_in("x.f", 8), lost_in("x.f", 4, "g")})});
  ASSERT_EQ(run.findings.size(), 2U);
  EXPECT_EQ(run.findings[0].cases, (Strings{"a", "c"}));
  EXPECT_EQ(run.findings[0].stacks.size(), 2U);
  EXPECT_EQ(run.findings[1].key.rule, Rule::stolen_reference);
  EXPECT_EQ(run.cases[1].status, Status::passed);
  EXPECT_EQ(run.cases[2].violations.at(0).bytes, 12);
}

TEST(Suite, FailsNoTestForWhatMayBeAnothersFault) {
  for (const Link link : {Link::test_among_others, Link::one_of_several_tests}) {
    const lifetime::Run run = suite_of({test_with("a", {{.kind = Sight::surplus, .link = link}})});
    EXPECT_EQ(run.findings.at(0).key.severity, Severity::warning);
    EXPECT_EQ(run.cases[0].status, Status::passed);
  }
}

TEST(Suite, DoesNotPassATestWithoutASnapshot) {
  EXPECT_EQ(suite_of({{.id = "a", .is_native = true}}).cases[0].status, Status::skipped);
}

TEST(Suite, WarnsOfHeldMemoryOnlyIfItGoesOn) {
  const auto findings_if_held_from = [](int first, int end) {
    Tests tests;
    for (int i = 0; i < 100; ++i) {
      TestObservation& test = tests.emplace_back(test_with(text("t{}", i)));
      if (i >= first && i < end) test.sightings = {{.kind = Sight::held_memory, .function = "x.f"}};
    }
    return suite_of(tests).findings.size();
  };
  EXPECT_EQ(findings_if_held_from(0, 100), 1U);
  EXPECT_EQ(findings_if_held_from(0, 60), 0U);
  EXPECT_EQ(findings_if_held_from(40, 100), 0U);
}

TEST(SuiteBaseline, AcceptsEachFindingByItself) {
  const Sighting known = lost_in("x.f", 100);
  const Baseline baseline = baseline_of({test_with("a", {known}), test_with("b")});
  const auto passes_with = [&](std::vector<Sighting> of_a, std::vector<Sighting> of_b = {}) {
    return passes(baseline, {test_with("a", std::move(of_a)), test_with("b", std::move(of_b))});
  };
  EXPECT_TRUE(passes_with({known}));
  EXPECT_TRUE(passes_with({lost_in("x.f", 150)}));
  EXPECT_TRUE(passes_with({}));
  EXPECT_FALSE(passes_with({lost_in("x.f", 200)}));
  EXPECT_FALSE(passes_with({lost_in("x.f", 100, "elsewhere")}));
  EXPECT_FALSE(passes_with({known, lost_in("x.g", 1)}));
  EXPECT_FALSE(passes_with({known, {.kind = Sight::surplus, .function = "x.f", .count = 1}}));
  EXPECT_FALSE(passes_with({known}, {known}));
  EXPECT_FALSE(passes(baseline, {test_with("a", {known})}));
}

TEST(SuiteBaseline, KeepsWhatAPartialRunLeftOut) {
  const Sighting known = lost_in("x.f", 100);
  Baseline baseline = baseline_of({test_with("a", {known}), test_with("b", {known})});
  update_baseline(baseline, suite_of({test_with("a")}, {}));
  EXPECT_TRUE(passes(baseline, {test_with("a"), test_with("b", {known})}));
  EXPECT_FALSE(passes(baseline, {test_with("a", {known}), test_with("b", {known})}));
}

TEST(SuiteBaseline, CarriesTheNotesOfSchema2Over) {
  const FindingKey by_test{suite_target, Rule::heap_growth, Severity::error, Role::consumer, "a"};
  Baseline baseline{.findings = {{.key = by_test, .notes = {{"# ours"}, "not yet"}}}};
  const Tests tests{test_with("a", {lost_in("x.f", 100)})};
  EXPECT_TRUE(passes(baseline, tests));
  update_baseline(baseline, suite_of(tests));
  ASSERT_EQ(baseline.findings.size(), 1U);
  EXPECT_EQ(baseline.findings[0].key.function, "x.f");
  EXPECT_EQ(baseline.findings[0].notes.reason, "not yet");
  EXPECT_EQ(baseline.findings[0].notes.comments, Strings{"# ours"});
}

Sighting crash_in_a_twin(const std::string& line, const std::string& when, std::int64_t rank,
                         Provocation provocation = Provocation::python_code) {
  return {Sight::signalled,          Link::call,  "x.f", SIGSEGV, 0, "",
          {{"crash", {line}, line}}, provocation, when,  rank};
}

TEST(SuiteBaseline, KnowsAnInlinedFunctionByItsHost) {
  const auto stack = [](const std::string& second) {
    return Stack{allocation_title, {"inner (x.so, x.h:1)", second}, "inner (x.so, x.h:1)"};
  };
  EXPECT_TRUE(passes_through(stack("outer (x.so)"), "outer, called by test_it"));
  EXPECT_FALSE(passes_through(stack("outer (x.so, x.c:9)"), "outer"));
  EXPECT_FALSE(passes_through(stack("other (x.so)"), "outer"));
  EXPECT_FALSE(passes_through(stack("outer (x.py:9)"), "outer"));
}

TEST(DeepSuite, TellsOfThePlainestTwinWhicheverEndsFirst) {
  const Sighting plain = crash_in_a_twin("x.c:1", "it is None", 1);
  const Sighting odd = crash_in_a_twin("x.c:2", "a finalizer runs", 9);
  for (const auto& sightings : {std::vector{plain, odd, odd}, std::vector{odd, plain}}) {
    const std::vector<Finding> findings = suite_of({test_with("a.py::t", sightings)}).findings;
    ASSERT_EQ(findings.size(), 1U);
    EXPECT_EQ(findings[0].trigger, "it is None");
    ASSERT_EQ(findings[0].stacks.size(), 2U);
    EXPECT_EQ(findings[0].stacks[1].when, "a finalizer runs");
  }
}

TEST(DeepSuite, OnlyWarnsOfWhatPythonCodeCannotBringAbout) {
  for (const Provocation how : {Provocation::own_code, Provocation::failed_allocation})
    EXPECT_TRUE(passes({}, {test_with("a.py::t", {crash_in_a_twin("x.c:1", "when", 1, how)})}));
  EXPECT_FALSE(passes({}, {test_with("a.py::t", {crash_in_a_twin("x.c:1", "when", 1)})}));
}

TEST(DeepSuite, ABaselineAcceptsAFindingInWhicheverTestGetsTheTwins) {
  const Sighting crash = crash_in_a_twin("x.c:1", "it is None", 1);
  const Baseline baseline = baseline_of({test_with("a.py::t", {crash}), test_with("a.py::u")});
  EXPECT_TRUE(passes(baseline, {test_with("a.py::u", {crash}), test_with("a.py::t")}));
}

TEST(SuiteBaseline, ReadsWhateverItWrites) {
  Tests tests;
  for (int i = 0; i < 12'000; ++i) {
    tests.push_back(
        test_with(text("tests/of/a/long/path/test_file.py::TestClass::test_number_{}", i),
                  {lost_in("x.f", 8)}));
  }
  for (const std::string& odd : Strings{std::string(5000, '.'), "\"'\\\n\t#] \x7f", "é😀"})
    tests.push_back(test_with(text("a.py::test[{}]", odd), {lost_in("x.f", 8)}));
  const std::string file = testing::TempDir() + text("baseline-{}.toml", getpid());
  std::ofstream stream(file);
  write_baseline(stream, baseline_of(tests));
  stream.close();
  const Baseline read = read_baseline(file);
  std::filesystem::remove(file);
  EXPECT_TRUE(passes(read, tests));
}

}  // namespace
}  // namespace lifetime
