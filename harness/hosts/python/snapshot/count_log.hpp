#pragma once

#include <memory>
#include <span>
#include <unordered_map>
#include <vector>

#include "harness/meters/snapshot/tracked_heap.hpp"

// What is noted of reference counts between two snapshots.

namespace lifetime::snapshot {

/// An object, as opposed to a later one at its address.
struct Identity {
  Address address : 56;
  Address generation : 8;

  /// Its memory has not been used again.
  bool is_in_place() const;
  bool is_alive() const;
  Address key() const { return std::bit_cast<Address>(*this); }
};

inline Identity identity_in(const Block& block, Address object) {
  return {object, block ? block.info->generation : 0U};
}
inline Identity identity_of(Address object) { return identity_in(block_at(object), object); }

/// How much a move of a count says against the call in which it happened, least first.
enum class Clue : std::uint8_t {
  /// A pointer was seen to come or go with it.
  explained,
  /// The call has made the object, and returned it with further references.
  made_with_more,
  /// A field has gone or was overwritten, and the count of its object is as it was.
  pointer_dropped,
  unexplained,
  /// The call has neither allocated nor freed, and has changed no other count, no global of its
  /// library and nothing near its receiver.
  nothing_else_changed,
  /// The same as `pointer_dropped`, for the type.
  kept_by_dealloc,
};

struct Move {
  Period period = nobodys;
  std::uint32_t function = 0;
  Clue clue = Clue::explained;
  /// How many native calls were around that one.
  int depth = 0;
  std::int32_t change = 0;
  /// In a watched program, the line of Python that has made the call.
  std::uint32_t line = 0;
};

void note_move(Identity object, const Move& move);

/// By the object's key. Alike moves are added up.
using Moves = std::unordered_map<Address, std::vector<Move>>;
const Moves& noted_moves();
void forget_moves();
void forget_moves_of(Identity object);
/// Whether a call has dropped a reference without a visible reason since this was last asked. It
/// says so only a few times for a function.
bool take_suspicion_of_theft();
/// Every function may be suspected anew, by that and by `is_new_suspicion_in`.
void renew_suspicions();

/// An object, and what pointed to it at a snapshot.
struct Balance {
  Identity object;
  std::int32_t count = 0;
  /// As `tp_traverse` names them: all are references, but there may be more.
  std::int32_t traversed = 0;
  /// All words with its address: there are no more references, but some may be none.
  std::int32_t pointers = 0;
  /// Those of them in native code's memory, where nothing tells a reference from a stale word, and
  /// a sum over their places.
  std::int32_t native_pointers = 0;
  std::uint16_t native_places = 0;
  bool is_shared : 1 = false;
  bool is_on_idle_stack : 1 = false;
  /// As having a surplus, so its later loss is no news.
  bool is_reported : 1 = false;
  bool is_in_each_census : 1 = false;
  /// Its count at the last census.
  std::int32_t last_count = 0;
};

/// Those of the last snapshot, by address.
std::span<const Balance> last_balances();

/// Null if that had no object at the address.
const Balance* last_balance_at(Address object);
/// Takes over a mapping that has a new snapshot's, and forgets what that has settled.
void adopt_balances(std::span<Balance> balances);

/// Before objects can be freed unseen.
void forget_counts();

/// The objects that an extension can reach without being given them: modules, its own types,
/// whatever its globals point to, and the static objects of other extensions.
std::shared_ptr<const std::vector<Identity>> shared_objects();

/// Without it their counts are read only when a period ends.
inline constinit bool watches_shared_objects = true;

struct Drift {
  /// The index of its balance.
  std::uint32_t object = 0;
  /// It has moved in one of these periods.
  Period first = nobodys;
  Period last = nobodys;
  std::int32_t change = 0;
};

/// Reads the counts of the shared objects and of those that a call has moved, when a period ends.
void take_census(Period period);

/// Reads those of all other objects of the last snapshot. That takes longer than many tests do, so
/// it may serve several periods.
void take_full_census(Period first, Period last);

/// Whether a call of this period looks to have miscounted an object of the last snapshot. An
/// opposite miscount before the next one would hide it. It says so only a few times for a function.
bool is_new_suspicion_in(Period period);

/// Since the last snapshot, in the order of their periods.
const std::vector<Drift>& drifts();

}  // namespace lifetime::snapshot
