#include "harness/run/executor/worker.hpp"

#include <sys/socket.h>
#include <sys/wait.h>

#include <array>
#include <csignal>

#include "harness/meters/process_size.hpp"
#include "harness/run/executor/container.hpp"

namespace lifetime {
namespace {

using namespace std::chrono_literals;
using Clock = std::chrono::steady_clock;

std::string last_line(const std::string& output) {
  Strings lines = split(output, '\n');
  // A crash report may end in the frame of a banner.
  std::erase_if(lines, [](const std::string& line) {
    return line.find_first_not_of(" \t\r#=*-") == std::string::npos;
  });
  return lines.empty() ? "" : text("; its last output was: {}", trim(lines.back()));
}

}  // namespace

Worker::Worker(const Launch& launch, const Settings& settings, const std::string& tensors_message)
    : settings_(settings), hint_(launch.hint_if_it_dies), kills_before_(kills_for_memory()) {
  std::array<int, 2> ends{};
  checked(socketpair(AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC, 0, ends.data()), "make a socket");
  channel_ = Channel(Descriptor(ends[0]));
  {
    const Descriptor workers_end(ends[1]);
    process_ =
        std::make_unique<Process>(launch, settings.debugger, workers_end.number(), journal_.id());
  }
  channel_.send_later(tensors_message);
  last_sign_of_life_ = Clock::now();
}

void Worker::start(const Batch& batch) {
  journal_.clear();
  process_->forget_output();
  forced_ending_ = Ending::finished;
  kills_before_ = kills_for_memory();
  state_ = State::busy;
  channel_.send_later(encode(batch));
  last_sign_of_life_ = Clock::now();
}

std::optional<BatchOutcome> Worker::advance() {
  // Asked first: all that it wrote before ending is then there to be read.
  const std::optional<int> status = process_->status();
  process_->drain_output();
  channel_.flush(false);
  if (state_ == State::loading) {
    advance_loading();
    return std::nullopt;
  }
  const bool was_busy = state_ == State::busy;
  const std::optional<std::string> line = channel_.receive(false);
  if (status) state_ = State::gone;
  if (!was_busy) return std::nullopt;
  if (!line && !status) {
    if (!settings_.debugger) watch_batch();
    return std::nullopt;
  }
  if (!status) state_ = State::idle;
  return outcome(line ? std::stoi(*line) : status.value_or(0));
}

void Worker::advance_loading() {
  const std::optional<int> status = process_->status();
  if (const auto line = channel_.receive(false)) {
    greeting_ = decode<Greeting>(*line);
    if (!greeting_.error.empty()) throw CannotCheck(greeting_.error);
    state_ = State::idle;
  } else if (status) {
    process_->drain_output();
    if (was_killed_for_memory(*status))
      throw CannotCheck("the kernel killed its worker for lack of memory; lower --jobs");
    throw CannotCheck(text("its worker {} while loading{}{}", describe_status(*status), hint_,
                           last_line(process_->last_output())));
  }
  if (settings_.debugger) return;
  if (process_size(process_->id()).resident_bytes > settings_.limits.max_memory) {
    throw CannotCheck("loading it takes more memory than --max-memory allows; raise that");
  }
  const Seconds limit = std::max<Seconds>(120s, 12 * settings_.timeout);
  if (state_ == State::loading && quiet_time() > limit) {
    throw CannotCheck(text("it did not load in {:g} s; a larger --timeout allows more{}",
                           limit.count(), last_line(process_->last_output())));
  }
}

void Worker::watch_batch() {
  const Journal::Progress& progress = journal_.progress();
  if (forced_ending_ != Ending::finished) {
    // Its handler has had time to record a stack. A worker that is stuck itself goes as well.
    if (quiet_time() > 500ms) signal_batch(SIGKILL);
    if (quiet_time() > 5s) kill(process_->id(), SIGKILL);
  } else if (progress.process != 0 &&
             process_size(progress.process).resident_bytes > settings_.limits.max_memory) {
    forced_ending_ = Ending::out_of_memory;
    last_sign_of_life_ = Clock::now();
    signal_batch(SIGKILL);
  } else if (progress.heartbeat != last_heartbeat_) {
    last_heartbeat_ = progress.heartbeat;
    last_sign_of_life_ = Clock::now();
  } else if (quiet_time() > (progress.job == no_job ? std::max<Seconds>(settings_.timeout, 10s)
                                                    : settings_.timeout)) {
    forced_ending_ = Ending::hung;
    last_sign_of_life_ = Clock::now();
    signal_batch(SIGABRT);
  }
}

void Worker::signal_batch(int signal) const {
  // The id comes from memory that the target can write to.
  const pid_t process = journal_.progress().process;
  kill(process > 0 && getpgid(process) == process_->id() ? process : process_->id(), signal);
}

BatchOutcome Worker::outcome(int wait_status) {
  process_->drain_output();
  const Journal::Progress& progress = journal_.progress();
  BatchOutcome outcome{journal_.read(), progress.job};
  std::ranges::move(process_->take_tool_events(), std::back_inserter(outcome.events));
  if (journal_.has_overflowed()) {
    outcome.last_job = progress.overflowed_in;
    outcome.end = {.ending = Ending::journal_full};
    return outcome;
  }
  if (forced_ending_ == Ending::finished && wait_status == 0 && progress.complete) return outcome;
  Observation& end = outcome.end;
  end = {.ending = forced_ending_ == Ending::finished ? Ending::crashed : forced_ending_,
         .last_step = progress.step,
         .ended_in_loop = progress.looping,
         .how_it_ended = WIFSIGNALED(wait_status)
                             ? lifetime::state(Clause::died_of_signal, WTERMSIG(wait_status))
                             : lifetime::state(Clause::exited, WEXITSTATUS(wait_status)),
         .last_output = process_->last_output()};
  if (end.ending == Ending::crashed && was_killed_for_memory(wait_status))
    end.ending = Ending::killed_for_memory;
  if (end.ending == Ending::hung) {
    end.how_it_ended = lifetime::state(Clause::timed_out, text("{:g}", settings_.timeout.count()));
  } else if (end.ending != Ending::crashed) {
    end.how_it_ended = {};
  }
  return outcome;
}

bool Worker::was_killed_for_memory(int wait_status) const {
  return WIFSIGNALED(wait_status) && WTERMSIG(wait_status) == SIGKILL &&
         kills_for_memory() > kills_before_;
}

BatchOutcome Worker::abort() {
  process_.reset();
  state_ = State::gone;
  return {journal_.read()};
}

std::size_t Worker::jobs_done() const {
  return state_ == State::busy ? std::max(journal_.progress().job.load(), 0) : 0;
}

void Worker::add_descriptors(std::vector<pollfd>& descriptors) const {
  const short wanted = channel_.has_unsent() ? POLLIN | POLLOUT : POLLIN;
  descriptors.push_back({channel_.descriptor(), wanted, 0});
  for (const int output : process_->descriptors()) descriptors.push_back({output, POLLIN, 0});
}

}  // namespace lifetime
