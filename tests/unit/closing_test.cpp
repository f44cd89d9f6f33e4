#include "harness/judge/closing.hpp"

#include <gtest/gtest.h>

#include "harness/model/step_parser.hpp"

namespace lifetime {
namespace {

/// Whether it is only a warning that the export `e` dangles in the last of the steps.
bool is_excused(const Strings& steps, bool is_documented = true) {
  const Abilities target{.exporters = {{.path = "p", .ends_with_tensor = is_documented}}};
  const Tensor tensor = parse_tensor("float32[4]");
  const Case judged{&target, no_entry, 0, std::make_shared<Lifecycle>(parse_steps(steps)), &tensor};
  const ViolationDetail dangles = state(Clause::export_part_freed, "e", "data");
  return as_documented(judged, dangles, static_cast<int>(steps.size()) - 1).kind ==
         Clause::export_outlives_close;
}

TEST(Closing, ExcusesAnExportOnlyWhereTheLibraryDocumentsIt) {
  const Strings closed{"t = make", "e = export t", "drop t"};
  EXPECT_TRUE(is_excused(closed));
  EXPECT_FALSE(is_excused(closed, false));
}

TEST(Closing, ACollectionIsNoExcuse) {
  EXPECT_FALSE(is_excused({"t = make", "e = export t", "drop t unclosed", "collect"}));
}

TEST(Closing, AScopeClosesAtItsEnd) {
  EXPECT_FALSE(is_excused({"scope", "t = make", "e = export t", "drop t to-scope"}));
  EXPECT_TRUE(is_excused({"scope", "t = make", "e = export t", "drop t to-scope", "leave"}));
}

TEST(Closing, ClosingAnotherTensorIsNoExcuse) {
  EXPECT_FALSE(is_excused({"t = make", "v = view t", "e = export v", "drop t"}));
  EXPECT_FALSE(is_excused({"t = make", "e = export t", "scope", "leave"}));
}

}  // namespace
}  // namespace lifetime
