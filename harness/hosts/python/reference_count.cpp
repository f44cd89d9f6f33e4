#include "harness/hosts/python/reference_count.hpp"

#include "harness/hosts/settling.hpp"
#include "harness/meters/handles.hpp"
#include "harness/meters/recorder.hpp"
#include "harness/subjects/growth/instruments.hpp"

namespace lifetime::python {
namespace {

using namespace std::chrono_literals;

/// An object whose count has moved in every round so far.
struct Drift {
  std::string label;
  /// In the last round, and in all of them.
  std::int64_t change = 0;
  std::int64_t total = 0;
  /// The references that it had at first, without the spare ones.
  std::int64_t holders = 0;
  bool is_argument = false;
};

class Tally {
 public:
  Tally(const Object& census, Host& host) : census_(census), host_(host) {}

  Breach count(Counting counting) {
    const bool is_thorough = counting == Counting::past_any_cache;
    const Clock::time_point end = Clock::now() + (is_thorough ? 2000ms : 100ms);
    // Enough to tell most caches from leaks; the longer count is as long as a confirming loop.
    const std::int64_t enough = is_thorough ? 150'000 : 30;
    Drift last;
    for (std::int64_t turns = 2;; turns *= 2) {
      const std::vector<Drift> drifts = run_round(turns);
      if (drifts.empty()) {
        const bool was_long = is_thorough && last.total > 30;
        return was_long ? state(Clause::references_kept, last.label, last.total) : Breach{};
      }
      // A fall may be a container that empties, until it is more than there ever was.
      last = drifts.front();
      const bool is_over = turns > 2 && (Clock::now() > end || handles_.rise() > 1 ||
                                         (last.total > 0 && calls_ >= enough));
      if (is_over || (turns > 2 && -last.total > last.holders)) break;
    }
    return state(last.total < 0 ? Clause::references_stolen : Clause::references_gained, last.label,
                 std::abs(last.total), calls_);
  }

 private:
  std::int64_t live_blocks() { return live_heap().blocks + host_.private_blocks(); }

  /// Losses come first, and then the objects that are nearest to the call.
  std::vector<Drift> run_round(std::int64_t turns) {
    const Object repeat = census_.attribute("repeat");
    const std::int64_t blocks = live_blocks();
    for (std::int64_t turn = 0; turn < turns; ++turn, beat()) expect(repeat());
    calls_ += turns;
    host_.settle();
    // An object that is lost takes its type and its dtype along. The loop finds it, with a stack.
    const bool loses_objects = live_blocks() - blocks >= turns;
    std::vector<Drift> drifts;
    const Object number(Py_BuildValue("L", static_cast<long long>(turns)));
    for (const Object& item : expect(census_.attribute("drifts")(number.get())).items()) {
      const std::vector<Object> parts = item.items();
      const Drift drift{parts[0].string(), parts[1].integer(), parts[2].integer(),
                        parts[3].integer(), parts[4].is_true()};
      if (drift.change < 0 || drift.is_argument || !loses_objects || turns == 2)
        drifts.push_back(drift);
    }
    std::ranges::stable_partition(drifts, [](const Drift& drift) { return drift.change < 0; });
    return drifts;
  }

  const Object& census_;
  Host& host_;
  std::int64_t calls_ = 0;
  HandleMark handles_;
};

}  // namespace

Breach count_by_repeating(const Object& census, Host& host, Counting counting) {
  host.settle();
  expect(census.attribute("start")());
  return Tally(census, host).count(counting);
}

}  // namespace lifetime::python
