#include "harness/model/variation.hpp"

#include <gtest/gtest.h>

#include "harness/model/text.hpp"

namespace lifetime {
namespace {

Strings names_for(const Strings& possible) {
  std::vector<Variation> variations;
  for (const std::string& words : possible) variations.push_back(parse_variation(words));
  Strings names;
  for (const Arguments& arguments : arguments_to_try(variations)) names.push_back(arguments.name);
  return names;
}

TEST(Variations, AreTriedAloneAndTogether) {
  EXPECT_EQ(names_for({"a.empty", "a.read-only", "b.empty"}),
            (Strings{"example", "a.empty", "a.read-only", "b.empty", "a+b.empty"}));
}

TEST(Variations, ACheckWithoutArraysHasItsExampleAlone) {
  EXPECT_EQ(names_for({}), Strings{"example"});
}

TEST(Variations, ThatDifferAreAllNamed) {
  EXPECT_EQ(arguments_with({parse_variation("a.empty"), parse_variation("b.larger")}).name,
            "a.empty+b.larger");
}

TEST(Variations, NeedAParameterAndAKnownChange) {
  for (const char* bad : {"empty", ".empty", "a.emty", "a.b.empty"})
    EXPECT_THROW(parse_variation(bad), InputError) << bad;
}

}  // namespace
}  // namespace lifetime
