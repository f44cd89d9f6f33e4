#include "harness/subjects/suite/suite_observer.hpp"

#include <unistd.h>

#include "harness/hosts/python/snapshot/border.hpp"
#include "harness/hosts/python/snapshot/count_log.hpp"
#include "harness/hosts/python/snapshot/snapshot.hpp"
#include "harness/meters/snapshot/origins.hpp"
#include "harness/meters/snapshot/quarantine.hpp"
#include "harness/twins/schedule.hpp"

namespace lifetime::snapshot {
namespace {

/// A process may run pytest several times, and the blocks of the earlier runs stay.
constinit Period last_period = nobodys;
/// Not destroyed at exit, when a test may be running.
constinit SuiteObserver* suite = nullptr;

}  // namespace

void start_suite(int journal) {
  if (suite) throw CannotCheck("this process is running another pytest that is being checked");
  if (follows_all_code) throw CannotCheck("`lifetime-check watch` has the heap of this process");
  suite = new SuiteObserver(journal);
}

SuiteObserver& started_suite() {
  if (!suite) throw CannotCheck("the meters are not started");
  return *suite;
}

void end_suite() { delete std::exchange(suite, nullptr); }

SuiteObserver::SuiteObserver(int journal) : journal_(journal), process_(getpid()) {
  start_meters();
}

SuiteObserver::~SuiteObserver() {
  stop_twins();
  stop_meters();
}

void SuiteObserver::write(const SuiteEntry& entry) const {
  const std::string line = encode(entry);
  // One write is one line, whatever other processes append meanwhile.
  if (::write(journal_, line.data(), line.size()) != std::ssize(line))
    throw CannotCheck("a test has closed the file in which findings are kept");
}

void SuiteObserver::note_module(const std::string& name) {
  write({.modules = {name}});
  if (current_period != nobodys && sees_objects())
    add_once(running_.observation.unchecked, {Why::imported_in_test});
}

void SuiteObserver::prove() {
  write({.meters = prove_meters(++last_period)});
  circumstances_.first_new = last_period + 1;
  renew_suspicions();
}

TestToken SuiteObserver::begin_test(const std::string& id) {
  period_ = ++last_period;
  running_ = {token_of(process_, period_), {.id = id, .process = process_}};
  write({.tests = {running_}});
  current_period = period_;
  return running_.token;
}

void SuiteObserver::resume_test() {
  std::erase_if(waiting_, [&](const auto& test) { return test.token == running_.token; });
  circumstances_.first_new = std::min(circumstances_.first_new, period_);
  current_period = period_;
}

void SuiteObserver::gather_calls() {
  TestObservation& test = running_.observation;
  const std::vector<std::uint32_t> called = take_called_functions();
  for (const std::uint32_t function : called)
    add_once(test.calls, function_numbered(function).name);
  test.is_native = take_unbordered_activity() || !test.calls.empty() || test.is_native;
  if (test.is_native) {
    circumstances_.native_periods[period_] =
        test.calls.size() == 1 && !called.empty() ? called[0] : 0;
    has_unlisted_holdings_ = true;
  }
}

SnapshotNeed SuiteObserver::end_test(bool is_skipped) {
  current_period = nobodys;
  // A greenlet may have been left inside a native call.
  this_thread = {};
  make_room_for_twins();
  gather_calls();
  TestObservation& test = running_.observation;
  test.is_skipped = is_skipped;
  take_census(test.is_native ? period_ : nobodys);
  if (test.is_native)
    uncounted_ = {uncounted_.first == nobodys ? period_ : uncounted_.first, period_};
  if (!circumstances_.native_periods.empty()) count_all_if_affordable();
  if (waiting_.empty() && !test.is_native && test.unchecked.empty() && misuses().empty()) {
    test.is_seen = true;
    write({.tests = {running_}});
  } else {
    waiting_.push_back(running_);
  }
  if (waiting_.empty()) return SnapshotNeed::none;
  // The objects of a new extension have no counts to compare with yet.
  const bool has_imported = contains(test.unchecked, Reason{Why::imported_in_test});
  return has_imported || is_new_suspicion_in(period_) ? SnapshotNeed::now : SnapshotNeed::in_time;
}

bool SuiteObserver::has_moved_counts() const {
  return !drifts().empty() && drifts().back().last == period_;
}

void SuiteObserver::count_all() {
  take_full_census(uncounted_.first, uncounted_.second);
  uncounted_ = {};
}

void SuiteObserver::count_all_if_affordable() {
  constexpr int share_of_the_run = 25;
  constexpr std::chrono::milliseconds in_any_case(15);
  const auto before = std::chrono::steady_clock::now();
  if (counting_time_ > in_any_case + (before - start_) / share_of_the_run) return;
  count_all();
  counting_time_ += std::chrono::steady_clock::now() - before;
}

void SuiteObserver::take_snapshot(bool is_last, bool follows_unchecked) {
  // A checked test's object may have died meanwhile, beside miscounts that nobody has watched.
  if (follows_unchecked) forget_moves();
  if (uncounted_.first != nobodys) count_all();
  circumstances_.lists_what_is_held = is_last;
  auto found = snapshot::take_snapshot(circumstances_);
  SuiteEntry entry{.tests = std::exchange(waiting_, {})};
  // The twins are not the children of a fork that reports the end.
  if (getpid() == process_) {
    wait_for_twins();
    entry.twins = take_twin_tally();
  }
  for (auto& [token, test] : entry.tests) {
    test.is_seen = true;
    if (!test.is_native) continue;
    if (!found) test.unchecked.push_back({Why::scan_failed});
    if (circumstances_.running != nobodys && sees_objects())
      test.unchecked.push_back({Why::counts_cut_short});
  }
  for (auto& [periods, sighting] : std::move(found).value_or(std::vector<PeriodSighting>{})) {
    SuiteEntry::Seen& seen =
        entry.sightings.emplace_back(SuiteEntry::Seen{{}, std::move(sighting)});
    for (const Period period : periods) seen.tests.push_back(token_of(process_, period));
  }
  if (const Strings names = unwrapped_functions(); !names.empty())
    entry.blind_spots.push_back({Why::calls_not_seen, names});
  circumstances_.first_new = last_period + 1;
  if (is_last) has_unlisted_holdings_ = false;
  write(entry);
}

void SuiteObserver::note_end(const Sighting& how, bool is_interrupted) {
  if (period_ == nobodys) return write({.is_interrupted = is_interrupted});
  if (is_interrupted) {
    write({.is_interrupted = true});
  } else {
    write({.sightings = {{{running_.token}, how}}});
  }
  gather_calls();
  circumstances_.running = period_;
  if (!waiting_.empty() || !misuses().empty()) take_snapshot(false);
}

}  // namespace lifetime::snapshot
