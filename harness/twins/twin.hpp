#pragma once

#include "harness/hosts/python/snapshot/count_log.hpp"
#include "harness/model/sighting.hpp"
#include "harness/twins/difference.hpp"
#include "harness/twins/python_call.hpp"

// The life of a twin: it makes one native call, drops what that gave, says what it has seen, and
// ends. There is one in a process.

namespace lifetime::snapshot {

/// What is the same for all twins of a call.
struct TwinSetting {
  /// A copy, for a twin that has left the caller's frames.
  NativeCall call;
  const PythonCall& python;
  /// The real call has been made already.
  bool is_again = false;
  /// Who could make the call in another way.
  Provocation by = Provocation::python_code;
  /// Where the caller's part of the stack begins.
  Address stack_in_use = 0;
  std::size_t virtual_bytes = 0;
  const MemoryBefore* before = nullptr;
  TwinReport* report = nullptr;
};

enum class Phase : std::uint8_t {
  /// A crash is then the recipe's.
  preparing,
  calling,
  /// A result is read, and what it needs may be gone.
  reading,
};

struct Twin {
  const TwinSetting* setting = nullptr;
  Phase phase = Phase::preparing;
  Provocation provocation = Provocation::call_itself;
  /// Not on the heap, which may be guarded: what was different, and the function to blame if it
  /// is not the one that runs.
  FixedList<char, 400> when;
  FixedList<char, 200> function;
  FixedList<char, 4000> script;
  /// It ends with a snapshot.
  bool is_judged = false;
};

inline constinit Twin this_twin;

/// `suspects` are those of an earlier twin that did the same. With any, this one is judged.
void begin_twin(const TwinSetting& setting, const Suspects& suspects);

/// Ends the twin if the result and the exception do not fit. Gives the object, if there is one.
PyObject* take_result(Address result);

/// Keeps what may be a handle.
void drop_result(PyObject* result);

/// Looks at what the twin has left.
[[noreturn]] void finish_twin();

/// With this sighting, which needs no snapshot.
[[noreturn]] void convict_twin(Sighting sighting);

[[noreturn]] void end_twin(TwinEnding ending);

/// Where a twin that has made no call puts its snapshot, for the others to compare with.
struct FirstSnapshot {
  std::size_t balance_count = 0;
  std::size_t lost_count = 0;
  std::array<Address, 1U << 16U> lost;
  /// The balances follow.
  Balance* balances() { return reinterpret_cast<Balance*>(this + 1); }
};

[[noreturn]] void take_first_snapshot(const TwinSetting& setting, FirstSnapshot& snapshot,
                                      std::size_t room);

template <std::size_t Room>
void set_text(FixedList<char, Room>& letters, std::string_view words) {
  letters.clear();
  for (const char letter : words) letters.add(letter);
}

}  // namespace lifetime::snapshot
