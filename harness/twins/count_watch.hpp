#pragma once

#include <vector>

#include "harness/twins/report.hpp"

// Notes each instruction that changes the count of a few objects, to find the one without a match.

namespace lifetime::snapshot {

/// It may be called before the object's header is written.
void watch_count_of(Address object);

bool has_watched_count(Address page);

/// After an instruction that has used the page.
void note_count_changes(Address instruction, Address page);

/// A function of the C API has given the object to the code that it returns to.
void note_given_reference(Address object, bool is_new, Address place);

struct UnmatchedChange {
  /// What happened there, as the title of a stack.
  const char* title;
  /// The frames in checked code.
  std::vector<Address> frames;
  /// The native call that was running.
  std::uint32_t call = 0;
};

struct CountVerdict {
  /// The change was the interpreter's, another library's or the twin's own doing.
  bool is_others = false;
  /// The likeliest first.
  std::vector<UnmatchedChange> lines;
};

/// For a count that is too high, with 1, or too low. `failed_place` is the call that was failed.
CountVerdict unmatched_change_of(Address object, int sign, Address failed_place);

}  // namespace lifetime::snapshot
