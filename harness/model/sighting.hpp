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
  /// Only a twin sees these.
  read_after_release,
  overrun,
  result_dangles,
  result_on_stack,
  exception_missing,
  exception_ignored,
  member_not_traversed,
  type_not_traversed,
  no_collector_support,
  /// `count` is the number of calls, and `bytes` the rise.
  memory_piles_up,
  size_piles_up,
  descriptors_pile_up,
  threads_pile_up,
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
  static const Strings names = split(
      "lost-blocks lost-cycle lost-mapping surplus stolen type-kept freed-twice "
      "written-after-release read-after-release overrun result-dangles result-on-stack "
      "exception-missing "
      "exception-ignored member-not-traversed type-not-traversed no-collector-support "
      "memory-piles-up size-piles-up descriptors-pile-up threads-pile-up held-memory "
      "held-descriptors held-threads signalled exited killed",
      ' ');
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

/// What it has taken to see something. From `own_code` on, that may never happen.
enum class Provocation : std::uint8_t {
  /// The real process has shown it.
  none,
  /// A twin has made the same call.
  call_itself,
  /// A twin has done what any Python code can.
  python_code,
  /// Or what only the library's own Python code can.
  own_code,
  /// A twin has made objects of their own of the small ints, which may be all that ever occur.
  small_ints,
  /// A twin has repeated the call, but not for long enough to rule out a cache.
  short_loop,
  /// What has grown in a repetition does not if another function is called too.
  missing_call,
  failed_allocation,
};

inline const Strings& names_of(Provocation) {
  static const Strings names = split(
      "none call-itself python-code own-code small-ints short-loop missing-call failed-allocation",
      ' ');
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
  Provocation provocation = Provocation::none;
  /// What a twin has done differently.
  std::string when;
  /// How many twins of the same call came before, which did plainer things.
  std::int64_t rank = 0;
  /// Plain Python that does the same. As the twin writes it, it is incomplete and untried.
  std::string script;
};

/// The process cannot be trusted afterwards.
inline bool corrupts(const Sighting& sighting) {
  return sighting.kind == Sight::stolen || sighting.kind == Sight::freed_twice;
}

/// One call may take a reference that another gives back, so only the real process can prove it.
inline bool only_gives_a_line(const Sighting& sighting) {
  return sighting.provocation == Provocation::call_itself &&
         (sighting.kind == Sight::surplus || sighting.kind == Sight::stolen);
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
