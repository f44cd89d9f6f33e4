#include "harness/run/executor/pool.hpp"

#include <sys/wait.h>

#include <ranges>

#include "harness/run/executor/adapter_names.hpp"
#include "harness/run/executor/batches.hpp"

namespace lifetime {
namespace {

/// A case's snapshot is no second case to the user.
bool is_counted(const Round& round, std::size_t index) {
  return round.tasks[index].snapshot != Snapshot::only ||
         round.tasks.front().snapshot == Snapshot::only;
}

/// For an error message, where no case has a finding to show it.
std::string ending_text(const ViolationDetail& ending) {
  if (ending.kind == Clause::timed_out)
    return text("the worker did not answer in {} s", ending.fields.at(0));
  if (!ending) return "the worker was stopped at a limit";
  const int number = std::stoi(ending.fields.at(0));
  return "the worker " +
         describe_status(ending.kind == Clause::exited ? W_EXITCODE(number, 0) : number);
}

Settings settings_for(const Launch& launch, Settings settings) {
  const int slowdown = slowdown_of(launch.under);
  settings.timeout *= slowdown;
  if (!settings.limits.exact_iterations) settings.limits.iterations /= slowdown;
  return settings;
}

}  // namespace

Pool::Pool(const Launch& launch, const Settings& settings, const std::vector<Tensor>& tensors)
    : launch_(launch),
      settings_(settings_for(launch, settings)),
      tensors_message_(encode(tensors)) {}

void Pool::add_worker() { slots_.emplace_back(launch_, settings_, tensors_message_); }

/// Jars and assemblies unpack their native parts on first use. A worker that loads a half-written
/// one dies, and the damage can outlast the run.
int Pool::most_workers() const {
  return launch_.host == HostKind::managed && !has_run_a_case_ ? 1 : settings_.jobs;
}

void Pool::wait_for_news() {
  constexpr int tick_milliseconds = 10;
  std::vector<pollfd> descriptors;
  for (const Slot& slot : slots_) slot.worker.add_descriptors(descriptors);
  poll(descriptors.data(), descriptors.size(), tick_milliseconds);
}

std::optional<Abilities> Pool::load() {
  for (int i = 0; i < most_workers(); ++i) add_worker();
  while (!settings_.is_interrupted()) {
    settings_.progress("loading", 0, 0);
    wait_for_news();
    for (Slot& slot : slots_) {
      slot.worker.advance();
      if (slot.worker.state() != Worker::State::idle) continue;
      Abilities abilities = slot.worker.greeting().abilities;
      if (has_checks(abilities)) abilities.name = launch_.checks_name;
      if (!launch_.name.empty()) abilities.name = launch_.name;
      check_names(abilities);
      abilities.threads_withheld = !launch_.threads.value_or(!has_checks(abilities)) &&
                                   std::erase(abilities.manners, Manner::on_threads) > 0;
      // Each side of a pair has its own, and what those show would fail every case of the pair.
      abilities.has_snapshots = !is_pair(abilities.name) && launch_.host != HostKind::managed &&
                                launch_.under == Tool::none && !settings_.debugger;
      settings_.on_load(std::exchange(abilities.files, {}));
      forks_ = slot.worker.greeting().forks;
      blind_spots_ = abilities.blind_spots;
      return abilities;
    }
  }
  return std::nullopt;
}

void Pool::run(const Round& round) {
  queue_ = split_into_batches(round.tasks, round.thorough, forks_, settings_.jobs);
  done_ = 0;
  const auto counts = [&](std::size_t index) { return is_counted(round, index); };
  const auto total = std::ranges::count_if(std::views::iota(0U, round.tasks.size()), counts);
  const auto is_busy = [](const Slot& slot) { return slot.worker.state() == Worker::State::busy; };
  while (!settings_.is_interrupted()) {
    dispatch(round);
    if (queue_.empty() && std::ranges::none_of(slots_, is_busy)) return;
    wait_for_news();
    std::size_t under_way = 0;
    for (Slot& slot : slots_) {
      if (const auto outcome = slot.worker.advance()) collect(round, slot.running, *outcome);
      if (is_busy(slot) && counts(slot.running.front())) under_way += slot.worker.jobs_done();
    }
    slots_.remove_if([](const Slot& slot) { return slot.worker.state() == Worker::State::gone; });
    has_run_a_case_ = has_run_a_case_ || done_ + under_way > 0;
    settings_.progress(round.activity, done_ + under_way, total);
  }
  for (Slot& slot : slots_) {
    if (is_busy(slot)) collect(round, slot.running, slot.worker.abort());
  }
  slots_.clear();
}

void Pool::dispatch(const Round& round) {
  std::size_t loading = 0;
  for (Slot& slot : slots_) {
    loading += slot.worker.state() == Worker::State::loading ? 1 : 0;
    while (slot.worker.state() == Worker::State::idle && !queue_.empty()) {
      slot.running = std::move(queue_.front());
      queue_.pop_front();
      const bool counts = is_counted(round, slot.running.front());
      const std::size_t skipped = std::erase_if(slot.running, round.skips);
      done_ += counts ? skipped : 0;
      if (slot.running.empty()) continue;
      Batch batch = batch_of(round.tasks, slot.running);
      batch.limits = settings_.limits;
      batch.thorough = round.thorough;
      batch.outlasts_caches = round.outlasts_caches;
      slot.worker.start(batch);
    }
  }
  for (; loading < queue_.size() && std::ssize(slots_) < most_workers(); ++loading) add_worker();
}

std::vector<Observation> Pool::sort_events(const BatchOutcome& outcome, std::size_t jobs,
                                           bool is_self_test) {
  std::vector<Observation> observations(jobs);
  for (const auto& [job, event] : outcome.events) {
    if (event.kind == EventKind::worker_failed && !is_self_test) throw CannotCheck(event.text);
    if (event.kind == EventKind::meter_off) {
      meters_off_.emplace(static_cast<Meter>(event.value), event.statement<Why>());
    } else if (event.kind == EventKind::unchecked && job == no_job) {
      add_once(blind_spots_, event.statement<Why>());
    } else if (job >= 0 && job < std::ssize(observations)) {
      observations[job].events.push_back(event);
    }
  }
  return observations;
}

void Pool::collect(const Round& round, const Indices& batch, const BatchOutcome& outcome) {
  const auto is_failure = [](const auto& entry) {
    return entry.second.kind == EventKind::worker_failed;
  };
  if (batch.size() > 1 && std::ranges::any_of(outcome.events, is_failure)) {
    // An earlier case may have corrupted what the harness needs.
    const auto middle = batch.begin() + std::ssize(batch) / 2;
    queue_.insert(queue_.begin(), {Indices(batch.begin(), middle), Indices(middle, batch.end())});
    return;
  }
  std::vector<Observation> observations =
      sort_events(outcome, batch.size(), round.tasks[batch.front()].self_test != SelfTest::none);
  const bool ended_badly = outcome.end.ending != Ending::finished;
  Indices again;
  std::ptrdiff_t alone = 0;
  bool advanced = false;
  for (int job = 0; job < std::ssize(batch); ++job) {
    Observation& observation = observations[job];
    // A shutdown can still fail after the last step.
    const bool is_over =
        observation.has(EventKind::case_settled) &&
        !(ended_badly && has_verb(*round.tasks[batch[job]].subject.lifecycle, Verb::exit));
    const bool is_culprit = (ended_badly && job == outcome.last_job) ||
                            (!is_over && observation.has(EventKind::given_up));
    if (is_culprit) {
      std::vector<Event> events = std::move(observation.events);
      observation = outcome.end;
      observation.events = std::move(events);
    }
    if (is_culprit || is_over) {
      observation.is_tainted = job > 0 && round.tasks[batch.front()].subject.may_corrupt();
      round.observed(batch[job], observation);
      done_ += is_counted(round, batch[job]) ? 1 : 0;
    } else if (outcome.last_job == no_job && batch.size() > 1 &&
               observation.has(EventKind::case_begun)) {
      // The process ended while several cases were open, so each has to show whether it is why.
      queue_.insert(queue_.begin() + alone++, Indices{batch[job]});
    } else {
      again.push_back(batch[job]);
      continue;
    }
    advanced = true;
  }
  // The meters could not be started, and the cases can still run without them.
  if (round.tasks[batch.front()].snapshot == Snapshot::only && !advanced) return;
  if (!again.empty()) queue_.push_front(again);
  constexpr int most_fruitless = 3;
  fruitless_batches_ = advanced ? 0 : fruitless_batches_ + 1;
  if (fruitless_batches_ >= most_fruitless && !settings_.is_interrupted()) {
    throw CannotCheck(
        text("before any case could start, {}; if the library does not survive a "
             "fork, say so in an adapter",
             ending_text(outcome.end.how_it_ended)));
  }
}

}  // namespace lifetime
