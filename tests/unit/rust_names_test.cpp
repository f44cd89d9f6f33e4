#include "harness/run/executor/rust_names.hpp"

#include <gtest/gtest.h>

namespace lifetime {
namespace {

TEST(RustNames, TheNewerSchemeGivesThePathWithoutGenerics) {
  EXPECT_EQ(v0_rust_name("_RNvNtCs1a_5notes4text5parse"), "notes::text::parse");
  EXPECT_EQ(v0_rust_name("_RNvMCs1a_5notesNtB2_4Note4read"), "notes::Note::read");
  EXPECT_EQ(v0_rust_name("_RINvCs1a_5notes4sortFEuEB2_"), "notes::sort");
  EXPECT_EQ(v0_rust_name("_RNCNvCs1a_5notes4sort0B3_"), "notes::sort::{closure}");
  EXPECT_EQ(v0_rust_name("_RNvXCs1a_5notesINtB2_4NoteRShENtB2_4Show4show"), "notes::Note::show");
}

TEST(RustNames, WhatCannotBeReadStays) {
  for (const char* symbol : {"_R", "_RNvC99x", "_RB_", "_Reset"})
    EXPECT_EQ(v0_rust_name(symbol), symbol);
}

TEST(RustNames, TheOlderSchemeLosesItsHashAndItsCodes) {
  EXPECT_EQ(legacy_rust_name("_$LT$a..B$GT$::drop::h0123456789abcdef"), "<a::B>::drop");
  EXPECT_EQ(legacy_rust_name("some::function::of::cpp(int)"), "");
}

}  // namespace
}  // namespace lifetime
