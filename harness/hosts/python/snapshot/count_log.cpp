#include "harness/hosts/python/snapshot/count_log.hpp"

#include <algorithm>
#include <mutex>
#include <ranges>
#include <set>

#include "harness/hosts/python/snapshot/cpython.hpp"
#include "harness/meters/snapshot/memory_map.hpp"

namespace lifetime::snapshot {
namespace {

constexpr std::size_t least_purged = 1U << 14U;

struct CountLog {
  Moves moves;
  std::size_t purge_at = least_purged;
  std::span<Balance> balances;
  std::shared_ptr<const std::vector<Identity>> shared = std::make_shared<std::vector<Identity>>();
  std::vector<Drift> drifts;
  std::set<std::uint32_t> suspected_functions;
};

bool is_dead(const Moves::value_type& entry) {
  return !std::bit_cast<Identity>(entry.first).is_alive();
}

/// An object that has died of a stolen reference may still be pointed to.
void purge(CountLog& log) {
  const auto may_be_theft = [](const Move& move) {
    return move.change < 0 && move.clue >= Clue::unexplained;
  };
  std::erase_if(log.moves, [&](const auto& entry) {
    return is_dead(entry) && (!std::bit_cast<Identity>(entry.first).is_in_place() ||
                              std::ranges::none_of(entry.second, may_be_theft));
  });
  log.purge_at = std::max(least_purged, 2 * log.moves.size());
}

}  // namespace

bool Identity::is_in_place() const {
  const Block block = block_at(address);
  return !block || block.info->generation == generation;
}

bool Identity::is_alive() const {
  const Block block = block_at(address);
  return block ? block.info->generation == generation && block.info->is_allocated()
               : count_of(address) > 0;
}

void note_move(Identity object, const Move& move) {
  constexpr std::size_t most_searched = 16;
  if (move.period == nobodys) return;
  const std::scoped_lock locked(records_lock);
  auto& log = lasting<CountLog>();
  if (log.moves.size() >= log.purge_at) purge(log);
  std::vector<Move>& moves = log.moves[object.key()];
  for (Move& known : moves | std::views::reverse | std::views::take(most_searched)) {
    if (known.period != move.period || known.function != move.function || known.clue != move.clue)
      continue;
    known.change += move.change;
    return;
  }
  moves.push_back(move);
}

const Moves& noted_moves() { return lasting<CountLog>().moves; }

std::span<const Balance> last_balances() { return lasting<CountLog>().balances; }

void adopt_balances(std::span<Balance> balances) {
  auto shared = std::make_shared<std::vector<Identity>>();
  for (const Balance& balance : balances) {
    if (balance.is_shared) shared->push_back(balance.object);
  }
  const std::scoped_lock locked(records_lock);
  auto& log = lasting<CountLog>();
  const Address old = address_of(log.balances.data());
  unmap({old, old + log.balances.size_bytes()});
  log.balances = balances;
  log.shared = std::move(shared);
  log.drifts.clear();
  // A holder that is alive now may fail to let go later, so who took the reference stays known.
  for (auto& [key, moves] : log.moves) {
    std::erase_if(moves, [](const Move& move) {
      return move.change <= 0 || move.clue == Clue::kept_by_dealloc;
    });
    if (moves.size() > 1) moves = {moves.back()};
  }
  std::erase_if(log.moves, [](const auto& entry) { return entry.second.empty() || is_dead(entry); });
}

std::shared_ptr<const std::vector<Identity>> shared_objects() {
  const std::scoped_lock locked(records_lock);
  return lasting<CountLog>().shared;
}

void take_census(Period period) {
  auto& log = lasting<CountLog>();
  for (Balance& balance : log.balances) {
    const std::int32_t count = count_of(balance.object.address);
    if (count == balance.last_count) [[likely]]
      continue;
    const auto change = static_cast<std::int32_t>(std::int64_t{count} - balance.last_count);
    balance.last_count = count;
    if (period != nobodys && balance.object.is_alive())
      log.drifts.push_back({static_cast<std::uint32_t>(&balance - log.balances.data()), period, change});
  }
}

bool is_new_suspicion_in(Period period) {
  constexpr std::size_t most_suspected = 6;
  const std::scoped_lock locked(records_lock);
  auto& log = lasting<CountLog>();
  const std::size_t before = log.suspected_functions.size();
  for (const Drift& drift : log.drifts | std::views::reverse) {
    if (drift.period != period || before >= most_suspected) break;
    const Address object = log.balances[drift.object].object.address;
    const auto moves = log.moves.find(log.balances[drift.object].object.key());
    if (moves == log.moves.end() || is_constant(object)) continue;
    for (const Move& move : moves->second | std::views::reverse) {
      if (move.period != period) break;
      const Clue least = drift.change < 0 ? Clue::unexplained : Clue::nothing_else_changed;
      if (move.change == drift.change && move.clue >= least && move.clue != Clue::kept_by_dealloc)
        log.suspected_functions.insert(move.function);
    }
  }
  return log.suspected_functions.size() > before;
}

const std::vector<Drift>& drifts() { return lasting<CountLog>().drifts; }

}  // namespace lifetime::snapshot
