// An object has at least the references that `tp_traverse` names, and at most one for each word
// that has its address. A miscount is proved where its count has left those bounds, or has moved
// against both.

#include "harness/hosts/python/snapshot/miscounts.hpp"

#include <algorithm>

#include "harness/hosts/python/snapshot/border.hpp"
#include "harness/hosts/python/snapshot/cpython.hpp"
#include "harness/hosts/python/snapshot/entry_points.hpp"
#include "harness/meters/snapshot/origins.hpp"

namespace lifetime::snapshot {
namespace {

/// An object at two snapshots. One that is new had nothing at the first.
struct Comparison {
  Balance before;
  Balance now;

  static std::int32_t untraversed(const Balance& one) { return one.count - one.traversed; }
  static std::int32_t without_pointer(const Balance& one) { return one.count - one.pointers; }
  std::int32_t untraversed_rise() const { return untraversed(now) - untraversed(before); }
  std::int32_t rise() const { return without_pointer(now) - without_pointer(before); }

  bool native_words_moved() const {
    return before.native_pointers != now.native_pointers ||
           before.native_places != now.native_places;
  }

  std::int32_t beyond_all_pointers() const {
    return without_pointer(now) - std::max(without_pointer(before), 0);
  }

  /// Where native words have moved, each may be a new reference in the place of a stale word.
  std::int32_t surplus() const {
    const std::int32_t in_doubt = native_words_moved() ? now.native_pointers : 0;
    return std::max(beyond_all_pointers(), std::min(rise(), untraversed_rise() - in_doubt));
  }

  std::int32_t below_all_references() const {
    return std::min(untraversed(before), 0) - untraversed(now);
  }

  /// Native code may rightly drop a reference and leave the word. It cannot have done so with one
  /// that had no word.
  std::int32_t stolen() const {
    const std::int32_t in_doubt = without_pointer(before) > 0 ? 0 : before.native_pointers;
    return std::min(-rise(), -untraversed_rise() - in_doubt);
  }
};

using ByPeriod = std::map<Period, Move>;

/// For each period, the likeliest of the calls that have moved the count in that direction. Only
/// the best kind of clue counts.
ByPeriod suspects_among(const std::vector<Move>& moves, int sign, Clue least) {
  std::map<std::pair<Period, std::uint32_t>, std::int32_t> by_call;
  for (const Move& move : moves) by_call[{move.period, move.function}] += move.change;
  const auto rank = [&](const Move& move) {
    return std::tuple(move.clue, move.depth, sign * move.change);
  };
  const auto grade = [](Clue clue) {
    return clue == Clue::nothing_else_changed ? Clue::unexplained : clue;
  };
  ByPeriod suspects;
  Clue best = Clue::explained;
  for (const Move& move : moves) {
    if (move.clue < least || sign * move.change <= 0 ||
        sign * by_call[{move.period, move.function}] <= 0)
      continue;
    Move& known = suspects.try_emplace(move.period, move).first->second;
    if (rank(move) >= rank(known)) known = move;
    best = std::max(best, grade(move.clue));
  }
  std::erase_if(suspects, [&](const auto& entry) { return grade(entry.second.clue) != best; });
  return suspects;
}

const std::vector<Move>& moves_of(Identity object) {
  static const std::vector<Move> none;
  const auto found = noted_moves().find(object.key());
  return found == noted_moves().end() ? none : found->second;
}

class MiscountSearch {
 public:
  MiscountSearch(const std::unordered_map<Address, std::int64_t>& lost, Sightings& sightings)
      : lost_(lost), sightings_(sightings), first_new_(sightings.circumstances.first_new) {}

  /// Whether it is miscounted, now or from before. Objects come in the order of their addresses.
  bool examine(const Balance& now) {
    const std::span<const Balance> last = last_balances();
    while (next_ < last.size() && last[next_].object.address < now.object.address) ++next_;
    const auto found = last.begin() + static_cast<std::ptrdiff_t>(next_);
    const bool was_there = found != last.end() && found->object.key() == now.object.key();
    object_ = {was_there ? *found : Balance{}, now};
    index_ = was_there ? std::optional(found - last.begin()) : std::nullopt;
    if (is_constant()) return examine_constant();
    const bool has_moved = object_.rise() != 0 || object_.untraversed_rise() != 0;
    // At the first snapshot every object is new, and only a few have been near a native call.
    return (has_moved && !(last.empty() && moves().empty()) &&
            (examine_type() || examine_surplus() || examine_theft())) ||
           object_.before.is_reported;
  }

 private:
  Address address() const { return object_.now.object.address; }
  const std::vector<Move>& moves() const { return moves_of(object_.now.object); }

  bool is_constant() const { return snapshot::is_constant(address()); }

  /// When its count moved that way, if it was there at the last snapshot.
  std::vector<Drift> drifts_of(int sign) {
    if (!index_ || is_constant()) return {};
    if (drifts_.empty()) {
      drifts_ = drifts();
      std::ranges::sort(drifts_, {}, &Drift::object);
    }
    std::vector<Drift> found;
    for (const Drift& drift : std::ranges::equal_range(drifts_, *index_, {}, &Drift::object)) {
      if (sign * drift.change > 0) found.push_back(drift);
    }
    return found;
  }

  void add(Sighting& sighting, std::int64_t count) const {
    sighting.count += count;
    const auto kept = lost_.find(address());
    if (kept != lost_.end()) sighting.bytes += kept->second;
    constexpr std::string_view others = " and others";
    if (sighting.object.empty()) {
      sighting.object = describe_object(address(), kept == lost_.end());
    } else if (!sighting.object.ends_with(others)) {
      sighting.object += others;
    }
  }

  bool blame(Sight kind, int sign, std::int32_t proved, ByPeriod suspects) {
    // A call also takes references that Python code gives back.
    std::map<Period, std::int32_t> drifted;
    for (const Drift& drift : drifts_of(sign)) drifted[drift.last] = sign * drift.change;
    const auto is_level = [&](const auto& entry) { return !drifted.contains(entry.first); };
    if (!std::ranges::all_of(suspects, is_level)) std::erase_if(suspects, is_level);
    for (const auto& [period, move] : suspects) {
      const std::int32_t seen = drifted.contains(period) ? drifted.at(period) : sign * move.change;
      add(sightings_.in_call(kind, period, move.function),
          suspects.size() == 1 && !is_constant() ? proved : std::min(proved, seen));
    }
    return !suspects.empty();
  }

  /// The frames that are running have stale words for it, which come and go. So either the call
  /// alone is the proof, or the miscount is larger than those can be.
  bool examine_constant() {
    constexpr std::int32_t most_stale_words = 32;
    if (!index_) return false;
    const int sign = object_.rise() > 0 ? 1 : -1;
    if (const std::int32_t proved = sign * object_.rise() - most_stale_words; proved > 0) {
      ByPeriod suspects = suspects_among(moves(), sign, Clue::unexplained);
      const std::uint32_t likeliest = function_that_moved(sign, proved);
      std::erase_if(suspects,
                    [&](const auto& entry) { return entry.second.function != likeliest; });
      if (blame(sign > 0 ? Sight::surplus : Sight::stolen, sign, proved, suspects)) return true;
    }
    ByPeriod thieves = suspects_among(moves(), -1, Clue::nothing_else_changed);
    std::erase_if(thieves, [](const auto& entry) {
      return function_numbered(entry.second.function).returns_owned_constants;
    });
    return blame(Sight::stolen, -1, most_stale_words, thieves);
  }

  /// Of those whose calls have moved the count by `least` or more, the one that is nearest to what
  /// the snapshot shows; or 0.
  std::uint32_t function_that_moved(int sign, std::int32_t least) const {
    std::map<std::uint32_t, std::int32_t> sums;
    for (const Move& move : moves()) sums[move.function] += sign * move.change;
    std::erase_if(sums, [&](const auto& entry) { return entry.second < least; });
    const auto nearest =
        std::ranges::min_element(sums, {}, [](auto& entry) { return entry.second; });
    return nearest == sums.end() ? 0 : nearest->first;
  }

  /// All of an extension's deallocators have one cause, and each test that makes an instance has
  /// it.
  bool examine_type() {
    if (!has_flag(type_of(address()), type_subclass) || object_.rise() <= 0) return false;
    const ByPeriod seen = suspects_among(moves(), 1, Clue::kept_by_dealloc);
    if (seen.empty()) return false;
    const std::uint32_t dealloc = seen.begin()->second.function;
    for (const auto& [period, move] : seen) {
      Sighting& sighting = sightings_.in_call(Sight::type_kept, period, dealloc);
      sighting.function = "tp_dealloc in " + module_name_at(function_numbered(dealloc).code);
      add(sighting, move.change);
    }
    return true;
  }

  bool examine_surplus() {
    const std::int32_t proved = object_.surplus();
    if (proved <= 0) return false;
    const bool is_beyond = object_.beyond_all_pointers() > 0;
    const bool is_foreign = sightings_.is_foreign(address());
    const Clue least = is_foreign || !is_beyond ? Clue::pointer_dropped : Clue::explained;
    ByPeriod suspects = suspects_among(moves(), 1, least);
    const auto is_own_affair = [&](const auto& entry) {
      const Address code = function_numbered(entry.second.function).code;
      return sightings_.is_dependencys_own(address(), code);
    };
    if (std::erase_if(suspects, is_own_affair) > 0 && suspects.empty()) return false;
    // Whoever has stored it is to blame only where the count has stayed up since.
    if (index_ && !suspects.empty() && suspects.begin()->second.clue < Clue::pointer_dropped) {
      const std::vector<Drift> drifted = drifts_of(1);
      std::erase_if(suspects, [&](const auto& entry) {
        return std::ranges::count(drifted, entry.first, &Drift::last) == 0;
      });
    }
    const bool is_makers =
        suspects.empty() || suspects.begin()->second.clue == Clue::made_with_more;
    const Block block = block_at(address());
    // The search for lost blocks has the line that made it.
    if (is_makers && lost_.contains(address()) && block.info->origin != 0) return false;
    if (!suspects.empty()) return blame(Sight::surplus, 1, proved, suspects);
    if (object_.now.is_on_idle_stack || is_foreign) return false;
    if (!index_) {
      if (!block || block.info->origin == 0 || block.info->period < first_new_) return false;
      add(sightings_.at_origin(Sight::surplus, block.info->period, block.info->origin,
                               allocation_title),
          proved);
      return true;
    }
    // A string has many stale words, one of which may have given way to a reference.
    const bool are_pointers_level = object_.before.pointers == object_.now.pointers &&
                                    object_.before.traversed == object_.now.traversed &&
                                    has_flag(type_of(address()), has_gc);
    return (is_beyond || are_pointers_level) && blame_periods(Sight::surplus, 1, proved);
  }

  bool examine_theft() {
    const std::int32_t missing = object_.below_all_references();
    const std::int32_t proved = std::max(missing, object_.stolen());
    if (proved <= 0) return false;
    const ByPeriod suspects = suspects_among(moves(), -1, Clue::unexplained);
    if (!suspects.empty()) return blame(Sight::stolen, -1, proved, suspects);
    if (missing <= 0 || object_.rise() >= 0 || sightings_.is_foreign(address())) return false;
    if (index_) return blame_periods(Sight::stolen, -1, missing);
    const Block block = block_at(address());
    Sighting* sighting = block && block.info->is_exposed
                             ? sightings_.in_period(Sight::stolen, block.info->period, address())
                             : nullptr;
    if (sighting) add(*sighting, missing);
    return sighting != nullptr;
  }

  /// No call was seen to touch it, so the periods in which it moved have to account for just that.
  bool blame_periods(Sight kind, int sign, std::int32_t proved) {
    const std::vector<Drift> drifted = drifts_of(sign);
    std::int64_t sum = 0;
    for (const Drift& drift : drifted) sum += sign * drift.change;
    if (sum != proved) return false;
    for (const Drift& drift : drifted) {
      for (Period period = drift.first; period <= drift.last; ++period) {
        Sighting* sighting = sightings_.in_period(kind, period, address());
        if (!sighting) continue;
        add(*sighting, sign * drift.change);
        if (drift.first == drift.last) continue;
        sighting->link = Link::one_of_several_tests;
        sighting->function.clear();
      }
    }
    return true;
  }

  const std::unordered_map<Address, std::int64_t>& lost_;
  Sightings& sightings_;
  Period first_new_;
  std::vector<Drift> drifts_;
  std::size_t next_ = 0;
  Comparison object_;
  std::optional<std::uint32_t> index_;
};

}  // namespace

std::unordered_set<Address> find_miscounts(const std::vector<const Balance*>& balances,
                                           const std::unordered_map<Address, std::int64_t>& lost,
                                           Sightings& sightings) {
  std::unordered_set<Address> miscounted;
  MiscountSearch search(lost, sightings);
  for (const Balance* balance : balances) {
    if (search.examine(*balance)) miscounted.insert(balance->object.address);
  }
  return miscounted;
}

bool explain_by_theft(Range block, std::uint32_t generation, Sightings& sightings) {
  for (Address object = block.start; object <= block.start + 32 && object < block.end;
       object += 16) {
    const ByPeriod thieves = suspects_among(moves_of({object, generation}), -1, Clue::unexplained);
    for (const auto& [period, move] : thieves) {
      Sighting& sighting = sightings.in_call(Sight::stolen, period, move.function);
      sighting.count = std::max<std::int64_t>(sighting.count, -move.change);
      if (sighting.object.empty()) sighting.object = "an object that was then freed too early";
    }
    if (!thieves.empty()) return true;
  }
  return false;
}

}  // namespace lifetime::snapshot
