#include <gtest/gtest.h>

#include "harness/model/escaping.hpp"
#include "harness/model/step_parser.hpp"
#include "harness/model/tags.hpp"
#include "harness/run/wire/journal.hpp"

namespace lifetime {
namespace {

TEST(Steps, HoldersLeftAliveAreDroppedOldestFirst) {
  EXPECT_EQ(step_texts(parse_steps({"t=import", " v  = view t "})),
            (Strings{"t = import", "v = view t", "drop t", "drop v"}));
}

TEST(Steps, AnOpenScopeIsLeftAfterTheLastDrop) {
  EXPECT_EQ(step_texts(parse_steps({"scope", "t = make"})),
            (Strings{"scope", "t = make", "drop t", "leave"}));
}

TEST(Steps, TheFirstHolderDecidesTheRole) {
  EXPECT_EQ(role_of(parse_steps({"t = make", "u = import"})), Role::producer);
  EXPECT_EQ(role_of(parse_steps({"u = import", "t = make"})), Role::consumer);
}

TEST(Steps, AnErrorNamesItsStep) {
  const std::vector<Strings> wrong_at_the_end{
      {"t = import", ""},
      {"t = import", "view t"},
      {"t = import", "t = import"},
      {"t = import", "drop t twice"},
      {"t = import", "drop t", "drop t"},
      {"t = import", "e = export t", "v = view e"},
      {"t = import", "e = export t", "drop e in-cycle"},
      {"t = import", "exit", "drop t"},
      {"t = import", "repeat", "drop t"},
      {"repeat", "t = import", "end"},
      {"t = import", "repeat"},
      {"t = import", "leave"},
      {"scope", "t = import", "leave"},
      {"scope", "t = import", "exit"},
      {"scope", "t = import", "drop t unclosed"},
      {"t = import", "scope", "drop t to-scope"},
      {"t = import", "e = export t", "drop e unclosed"},
  };
  for (const Strings& steps : wrong_at_the_end) {
    try {
      parse_steps(steps);
      ADD_FAILURE() << join(steps, "; ");
    } catch (const StepError& error) {
      EXPECT_EQ(error.step, steps.size() - 1) << error.what();
    }
  }
}

TEST(Tensors, AreReadFromTheirDescription) {
  const Tensor tensor = parse_tensor(" int16[3, 2,4] ");
  EXPECT_EQ(tensor.name, "int16-3x2x4");
  EXPECT_EQ(tensor.strides, (Extents{8, 4, 1}));
  EXPECT_EQ(parse_tensor("bool[]").name, "bool-scalar");
  for (const char* wrong : {"float32", "float32[1,]", "float32[1.5]", "float0[1]", "[1]"}) {
    EXPECT_THROW(parse_tensor(wrong), InputError) << wrong;
  }
}

TEST(Tensors, NegativeStridesReachBackwards) {
  const ByteRange range = byte_range({.shape = {2, 3}, .strides = {-3, 1}}).value_or(ByteRange{});
  EXPECT_EQ(range.begin, -12);
  EXPECT_EQ(range.end, 12);
}

TEST(Tensors, LegalityFollowsFromTheDescriptor) {
  constexpr std::int64_t huge = std::int64_t{1} << 40;
  EXPECT_EQ(legality({.shape = {0}, .strides = {1}, .null_data = true}), Legality::legal);
  EXPECT_EQ(legality({.shape = {1}, .strides = {1}, .null_data = true}), Legality::illegal);
  EXPECT_EQ(legality({.shape = {huge, huge}, .strides = {0, 0}}), Legality::extreme);
  EXPECT_EQ(legality({.shape = {huge, huge}, .strides = {huge, 1}}), Legality::illegal);
}

TEST(Tags, APlainCaseHasNone) {
  EXPECT_EQ(tags_of(parse_tensor("float32[4]")), Strings{});
  EXPECT_EQ(tags_of(parse_steps({"t = import"})), Strings{});
}

TEST(Tags, FollowTheOrderOfDrops) {
  const std::string outlives = "a view that outlives its tensor";
  EXPECT_TRUE(contains(tags_of(parse_steps({"t = import", "v = view t", "drop t"})), outlives));
  EXPECT_FALSE(contains(tags_of(parse_steps({"t = import", "v = view t", "drop v"})), outlives));
}

TEST(Text, ControlCharactersAndStrayBytesBecomeVisible) {
  EXPECT_EQ(printable("é\033[2J\n\xff\xc2\x9b"), "é\\x1b[2J\\n\\xff\\xc2\\x9b");
}

TEST(Text, ShellWordsAreQuotedOnlyWhenTheyMustBe) {
  EXPECT_EQ(shell_command({"a/b:c", "", "it's $x", "a\nb"}), R"(a/b:c '' 'it'\''s $x' $'a\nb')");
}

TEST(Journal, IsSharedByItsId) {
  Journal runners;
  runners.clear();
  Journal(runners.id()).append(3, {EventKind::touched, 1, 7, "shape"}, true);
  const auto events = runners.read();
  ASSERT_EQ(events.size(), 1U);
  EXPECT_EQ(events[0].first, 3);
  EXPECT_EQ(events[0].second.text, "shape");
  runners.clear();
  EXPECT_TRUE(runners.read().empty());
}

}  // namespace
}  // namespace lifetime
