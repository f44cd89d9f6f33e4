#include "reports/finding_groups.hpp"

#include <gtest/gtest.h>

#include <sstream>

#include "reports/annotations.hpp"
#include "reports/explanation.hpp"

namespace lifetime {
namespace {

Finding breach_by(const std::string& function, Clause clause, const std::string& example = "") {
  return {.key = {"lib", info_of(clause).rule, Severity::error, Role::consumer, function},
          .trigger = "always",
          .example = "lib/" + (example.empty() ? "dlpack-legacy/" + function + "/vector" : example),
          .detail = {clause}};
}

Finding with_role(Finding finding, Role role) {
  finding.key.role = role;
  return finding;
}

Finding with_stack(Finding finding, Stack stack) {
  finding.stacks = {std::move(stack)};
  return finding;
}

Strings headlines_of(std::vector<Finding> findings) {
  const lifetime::Run run{.targets = {{.name = "lib", .functions = {{"half", "model.half()"}}}},
                          .findings = std::move(findings)};
  Strings headlines;
  for (const FindingGroup& group : groups_of(run)) headlines.push_back(group.headline);
  return headlines;
}

TEST(FindingGroups, OneDeedInTwoRolesIsOneCauseInTheUsersWords) {
  EXPECT_EQ(headlines_of({breach_by("half", Clause::released_under_export),
                          with_role(breach_by("half", Clause::export_part_freed), Role::producer)}),
            Strings{"lib: model.half() frees the memory of a live export"});
}

TEST(FindingGroups, TwoDeedsOfOneFunctionAreTwoCauses) {
  EXPECT_EQ(headlines_of({breach_by("f", Clause::export_shape_changed),
                          with_role(breach_by("f", Clause::export_part_freed), Role::producer)})
                .size(),
            2);
}

TEST(FindingGroups, FunctionsThatFailAlikeInOneProtocolAreOneCause) {
  EXPECT_EQ(headlines_of({breach_by("f", Clause::read_only_ignored, "buffer.f/read/read-only"),
                          breach_by("g", Clause::read_only_ignored, "buffer.g/read/read-only"),
                          breach_by("h", Clause::read_only_ignored, "ndarray/read/read-only")}),
            (Strings{"lib: f, like g, makes read-only memory writable",
                     "lib: h makes read-only memory writable"}));
}

TEST(FindingGroups, OnlyALongStackJoinsFunctions) {
  for (const auto& [frames, causes] : {std::pair(8, 1), std::pair(3, 2)}) {
    const Stack stack{"release 1", Strings(frames, "frame")};
    EXPECT_EQ(headlines_of({with_stack(breach_by("f", Clause::released_under_export), stack),
                            with_stack(breach_by("g", Clause::released_under_export), stack)})
                  .size(),
              causes);
  }
}

TEST(FindingGroups, ChecksAreJoinedByTheLineThatLosesABlock) {
  const auto leak = [](const std::string& check, const char* source) {
    return with_stack(breach_by(check, Clause::heap_grows, "call." + check + "/drop/example"),
                      {allocation_title, {"f"}, "f", source});
  };
  EXPECT_EQ(
      headlines_of(
          {leak("a", "x.c:1"), leak("b", "x.c:2"), leak("c", "x.c:1"), leak("d", "x.c:1")}),
      (Strings{"lib: a, like 2 other functions, loses heap memory", "lib: b loses heap memory"}));
}

TEST(FindingGroups, AKnownFindingDoesNotHideANewOne) {
  Finding known = breach_by("f", Clause::export_part_freed);
  known.known = true;
  EXPECT_EQ(
      headlines_of({known, with_role(breach_by("f", Clause::export_part_freed), Role::producer)}),
      (Strings{"lib: f frees the memory of a live export (always), as producer",
               "lib: f frees the memory of a live export (always), as consumer"}));
}

TEST(FindingGroups, ASavedFindingIsExplainedByItsClause) {
  Finding saved = breach_by("f", Clause::copy_not_flagged);
  const std::string contract = explanation_of(saved).contract;
  saved.detail = state(Clause::stored, "any words", "copy-not-flagged");
  EXPECT_EQ(explanation_of(saved).contract, contract);
  saved.detail.fields.pop_back();
  EXPECT_EQ(explanation_of(saved).deed, "breaks the exchange protocol");
}

TEST(Annotations, TenErrorsHaveLostCoverageFirstAndCountTheRest) {
  lifetime::Run run{.shard = {1, 2}, .complaints = {{ComplaintKind::lost_coverage}}};
  for (int i = 0; i < 30; ++i) run.findings.push_back(breach_by(text("f{}", i), Clause::exited));
  std::ostringstream stream;
  write_annotations(stream, run);
  const Strings lines = split(trim(stream.str()), '\n');
  ASSERT_EQ(lines.size(), 10);
  EXPECT_TRUE(lines.front().starts_with("::error title=lost-coverage"));
  EXPECT_TRUE(lines.back().ends_with("::22 more errors are in the log and the reports"));
}

}  // namespace
}  // namespace lifetime
