#include "harness/hosts/python/snapshot/count_log.hpp"

#include <algorithm>
#include <map>
#include <mutex>
#include <ranges>
#include <set>

#include "harness/hosts/python/snapshot/cpython.hpp"
#include "harness/meters/snapshot/memory_map.hpp"
#include "harness/meters/snapshot/origins.hpp"

namespace lifetime::snapshot {
namespace {

constexpr std::size_t least_purged = 1U << 14U;

/// A census reads thousands after each test, and these lie closer together than their balances.
struct Followed {
  Address object;
  std::int32_t last_count;
  std::uint32_t balance;
};

struct CountLog {
  Moves moves;
  std::size_t purge_at = least_purged;
  std::span<Balance> balances;
  std::shared_ptr<const std::vector<Identity>> shared = std::make_shared<std::vector<Identity>>();
  std::vector<Address> newly_moved;
  std::vector<Followed> followed;
  std::vector<Drift> drifts;
  /// Functions, and the objects that each was suspected of.
  std::map<std::uint32_t, std::set<Address>> suspicions;
  /// The last function that may have stolen, and how often each has been asked about.
  std::uint32_t last_thief = 0;
  std::map<std::uint32_t, int> suspected_thefts;
};

bool is_dead(const Moves::value_type& entry) {
  return !std::bit_cast<Identity>(entry.first).is_alive();
}

bool may_be_theft(const Move& move) { return move.change < 0 && move.clue >= Clue::unexplained; }

/// An object that has died of a stolen reference may still be pointed to.
void purge(CountLog& log) {
  std::erase_if(log.moves, [&](const auto& entry) {
    return is_dead(entry) && (!std::bit_cast<Identity>(entry.first).is_in_place() ||
                              std::ranges::none_of(entry.second, may_be_theft));
  });
  log.purge_at = std::max(least_purged, 2 * log.moves.size());
}

Balance* balance_at(const CountLog& log, Address object) {
  const auto address_in = [](const Balance& one) -> Address { return one.object.address; };
  const auto found = std::ranges::lower_bound(log.balances, object, {}, address_in);
  return found != log.balances.end() && address_in(*found) == object ? &*found : nullptr;
}

void follow(CountLog& log, Balance& balance) {
  if (!balance.is_in_each_census) {
    log.followed.push_back({balance.object.address, balance.last_count,
                            static_cast<std::uint32_t>(&balance - log.balances.data())});
  }
  balance.is_in_each_census = true;
}

void read_count(CountLog& log, Balance& balance, Period first, Period last) {
  const std::int32_t count = count_of(balance.object.address);
  if (count == balance.last_count) return;
  const auto change = static_cast<std::int32_t>(std::int64_t{count} - balance.last_count);
  balance.last_count = count;
  if (last != nobodys && balance.object.is_alive())
    log.drifts.push_back(
        {static_cast<std::uint32_t>(&balance - log.balances.data()), first, last, change});
}

}  // namespace

bool Identity::is_in_place() const {
  const Block block = block_at(address);
  return !block || block.info->generation == generation;
}

bool Identity::is_alive() const {
  const Block block = block_at(address);
  return block ? block.info->generation == generation && block.info->is_allocated()
               : count_of(address) > 0 || is_immortal(address);
}

void note_move(Identity object, const Move& move) {
  constexpr std::size_t most_searched = 16;
  if (move.period == nobodys || is_immortal(object.address)) return;
  const std::uint32_t line = running_line ? running_line() : 0;
  const std::scoped_lock locked(records_lock);
  auto& log = lasting<CountLog>();
  if (log.moves.size() >= log.purge_at) purge(log);
  if (may_be_theft(move) && !is_constant(object.address)) log.last_thief = move.function;
  std::vector<Move>& moves = log.moves[object.key()];
  if (moves.empty() || moves.back().period != move.period) {
    const Block block = block_at(object.address);
    if (!block || block.info->period != move.period) log.newly_moved.push_back(object.address);
  }
  for (Move& known : moves | std::views::reverse | std::views::take(most_searched)) {
    if (known.period != move.period || known.function != move.function || known.clue != move.clue)
      continue;
    known.change += move.change;
    return;
  }
  moves.emplace_back(move).line = line;
}

const Moves& noted_moves() { return lasting<CountLog>().moves; }

void forget_moves() {
  const std::scoped_lock locked(records_lock);
  lasting<CountLog>().moves.clear();
}

void forget_moves_of(Identity object) {
  const std::scoped_lock locked(records_lock);
  lasting<CountLog>().moves.erase(object.key());
}

bool take_suspicion_of_theft() {
  constexpr int most_for_a_function = 2;
  const std::scoped_lock locked(records_lock);
  auto& log = lasting<CountLog>();
  const std::uint32_t function = std::exchange(log.last_thief, 0);
  return function != 0 && ++log.suspected_thefts[function] <= most_for_a_function;
}

void renew_suspicions() {
  const std::scoped_lock locked(records_lock);
  lasting<CountLog>().suspicions.clear();
  lasting<CountLog>().suspected_thefts.clear();
  lasting<CountLog>().last_thief = 0;
}

std::span<const Balance> last_balances() { return lasting<CountLog>().balances; }

const Balance* last_balance_at(Address object) { return balance_at(lasting<CountLog>(), object); }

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
  log.followed.clear();
  for (Balance& balance : balances) {
    if (balance.is_shared) follow(log, balance);
  }
  log.moves.clear();
}

void forget_counts() {
  adopt_balances({});
  const std::scoped_lock locked(records_lock);
  lasting<CountLog>() = {};
}

std::shared_ptr<const std::vector<Identity>> shared_objects() {
  const std::scoped_lock locked(records_lock);
  return lasting<CountLog>().shared;
}

void take_census(Period period) {
  const std::scoped_lock locked(records_lock);
  auto& log = lasting<CountLog>();
  for (const Address object : std::exchange(log.newly_moved, {})) {
    if (Balance* balance = balance_at(log, object)) follow(log, *balance);
  }
  for (Followed& one : log.followed) {
    const std::int32_t count = count_of(one.object);
    if (std::exchange(one.last_count, count) != count)
      read_count(log, log.balances[one.balance], period, period);
  }
}

void take_full_census(Period first, Period last) {
  constexpr std::size_t ahead = 16;
  const std::scoped_lock locked(records_lock);
  auto& log = lasting<CountLog>();
  for (std::size_t i = 0; i < log.balances.size(); ++i) {
    if (i + ahead < log.balances.size())
      __builtin_prefetch(&at<char>(log.balances[i + ahead].object.address));
    read_count(log, log.balances[i], first, last);
  }
  for (Followed& one : log.followed) one.last_count = log.balances[one.balance].last_count;
}

bool is_new_suspicion_in(Period period) {
  constexpr std::size_t most_for_a_function = 2;
  const std::scoped_lock locked(records_lock);
  auto& log = lasting<CountLog>();
  bool is_new = false;
  for (const Drift& drift : log.drifts | std::views::reverse) {
    if (drift.last != period) break;
    const Identity object = log.balances[drift.object].object;
    const auto moves = log.moves.find(object.key());
    if (moves == log.moves.end() || is_constant(object.address)) continue;
    for (const Move& move : moves->second | std::views::reverse) {
      if (move.period != period) break;
      if (move.change != drift.change || move.clue != Clue::nothing_else_changed) continue;
      std::set<Address>& objects = log.suspicions[move.function];
      if (objects.size() < most_for_a_function && objects.insert(object.key()).second)
        is_new = true;
    }
  }
  return is_new;
}

const std::vector<Drift>& drifts() { return lasting<CountLog>().drifts; }

}  // namespace lifetime::snapshot
