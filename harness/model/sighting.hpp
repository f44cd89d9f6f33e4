#pragma once

#include "harness/model/names.hpp"
#include "harness/model/reason.hpp"
#include "harness/model/stack.hpp"

// What snapshots record. None of it is a verdict.

namespace lifetime {

enum class Sight : std::uint8_t {
  /// No pointer reaches them from the roots.
  lost_blocks,
  lost_cycle,
  lost_mapping,
  /// A count rose or fell, and the pointers to the object did not.
  surplus,
  stolen,
  /// A surplus on a type whose instances were deallocated without giving back their reference.
  type_kept,
  freed_twice,
  written_after_release,
  /// Made by one stack in several tests, and still there at the end.
  held_memory,
  held_descriptors,
  held_threads,
  /// The process ended. `count` is the signal, or the exit status.
  signalled,
  exited,
  killed,
};

inline const Strings& names_of(Sight) {
  static const Strings names{"lost-blocks",  "lost-cycle",
                             "lost-mapping", "surplus",
                             "stolen",       "type-kept",
                             "freed-twice",  "written-after-release",
                             "held-memory",  "held-descriptors",
                             "held-threads", "signalled",
                             "exited",       "killed"};
  return names;
}

/// What ties a sighting to the checked extensions.
enum class Link : std::uint8_t {
  /// It happened in their code.
  call,
  /// It happened in a test that called them, and no other extension is loaded.
  test,
  /// The same, but others are.
  test_among_others,
  /// It happened in this test, or in one that ran just before or after it.
  one_of_several_tests,
};

inline const Strings& names_of(Link) {
  static const Strings names{"call", "test", "test-among-others", "one-of-several-tests"};
  return names;
}

struct Sighting {
  Sight kind = Sight::lost_blocks;
  Link link = Link::call;
  /// The native call. Empty if none was seen to run.
  std::string function;
  /// Blocks, references or handles, and what they keep in all.
  std::int64_t count = 0;
  std::int64_t bytes = 0;
  /// The object, or the first of them, in a reader's words.
  std::string object;
  std::vector<Stack> stacks;
};

/// The process cannot be trusted afterwards.
inline bool corrupts(const Sighting& sighting) {
  return sighting.kind == Sight::stolen || sighting.kind == Sight::freed_twice;
}

/// All that is known of the one run of one test, with its fixtures.
struct TestObservation {
  std::string id;
  /// The process that ran it, where there are several.
  std::int64_t process = 0;
  /// The native functions that it called, in the order of their first call.
  Strings calls;
  /// It has run code of a checked extension, with or without such a call.
  bool is_native = false;
  bool is_skipped = false;
  /// A snapshot was taken after it, or it needed none.
  bool is_seen = false;
  std::vector<Reason> unchecked;
  std::vector<Sighting> sightings;
};

}  // namespace lifetime
