#include "harness/subjects/server.hpp"

#include <fcntl.h>
#include <sys/prctl.h>
#include <sys/resource.h>
#include <sys/wait.h>

#include <csignal>
#include <cstdlib>
#include <system_error>

#include "harness/meters/allocator_audit.hpp"
#include "harness/meters/loaded_module.hpp"
#include "harness/meters/process_size.hpp"
#include "harness/meters/recorder.hpp"
#include "harness/meters/tool_link.hpp"
#include "harness/run/wire/channel.hpp"
#include "harness/subjects/batch_run.hpp"

namespace lifetime {
namespace {

int wait_for(Host& host, pid_t child) {
  if (child < 0) throw std::system_error(errno, std::generic_category(), "fork");
  int status = 0;
  host.unlocked([&] {
    while (waitpid(child, &status, 0) < 0 && errno == EINTR) {
    }
  });
  return status;
}

/// A library that is ready for a fork stops its threads before one. Any others would be missing
/// from the child.
bool threads_allow_fork(Host& host) {
  if (thread_count() == 1) return true;
  const pid_t child = host.fork();
  if (child == 0) _exit(0);
  wait_for(host, child);
  return thread_count() == 1;
}

template <class Points>
std::vector<Entry> describe_entries(const Points& points, const std::vector<Tensor>& tensors) {
  std::vector<Entry> entries;
  for (const auto& point : points) {
    Entry& entry = entries.emplace_back(point->entry);
    for (const Tensor& tensor : tensors) {
      if (point->carries(tensor)) entry.carries.push_back(tensor.name);
    }
  }
  return entries;
}

Greeting greeting_of(Host& host, const std::vector<Tensor>& tensors) {
  Greeting greeting{.abilities = host.abilities};
  greeting.abilities.importers = describe_entries(host.importers, tensors);
  greeting.abilities.exporters = describe_entries(host.exporters, tensors);
  const std::optional<bool> stated = host.abilities.survives_fork;
  const Tool tool = current_tool();
  if ((tool == Tool::asan || tool == Tool::tsan) && !has_instrumented_code()) {
    greeting.abilities.lacks.push_back(state(Why::not_instrumented, name_of(tool)));
  }
  for (const LoadedModule& module : loaded_modules())
    greeting.abilities.files.push_back(module.file());
  std::ranges::move(audit_allocators(), std::back_inserter(greeting.abilities.blind_spots));
  if (tool == Tool::tsan) greeting.abilities.blind_spots.push_back({Why::tool_hides_frees});
  // ThreadSanitizer misses races in a forked child.
  greeting.forks = !std::getenv("LIFETIME_CHECK_DEBUGGER") && tool != Tool::tsan &&
                   (stated.has_value() ? *stated : threads_allow_fork(host));
  return greeting;
}

void serve_batches(Host& host, Channel& channel, bool forks) {
  while (true) {
    std::optional<std::string> line;
    host.unlocked([&] { line = channel.receive(true); });
    if (!line) _exit(0);
    const pid_t child = forks ? host.fork() : 0;
    if (child == 0) {
      prctl(PR_SET_PDEATHSIG, SIGKILL);
      if (forks) channel = Channel();
      run_batch(host, decode<Batch>(*line));
      return;
    }
    channel.send(std::to_string(wait_for(host, child)));
  }
}

}  // namespace

void prepare_worker() {
  // Huge pages would turn each touched page of a leaked blob into two megabytes.
  prctl(PR_SET_THP_DISABLE, 1, 0, 0, 0);
  const rlimit no_core{0, 0};
  setrlimit(RLIMIT_CORE, &no_core);
  fcntl(channel_descriptor, F_SETFD, FD_CLOEXEC);
  prepare_tool();
  journal();
}

void serve(const std::function<std::unique_ptr<Host>()>& load) noexcept {
  // Neither is destroyed: the host outlives this call, and the runner takes a closed channel for
  // the end of the process.
  Channel& channel = *std::make_unique<Channel>(Descriptor(channel_descriptor)).release();
  Host* host = nullptr;
  Greeting greeting;
  try {
    host = load().release();
    std::signal(SIGCHLD, SIG_DFL);
    greeting = greeting_of(*host, decode<std::vector<Tensor>>(channel.receive(true).value_or("")));
  } catch (const std::exception& error) {
    channel.send(encode(Greeting{.error = error.what()}));
    _exit(1);
  }
  channel.send(encode(greeting));
  try {
    serve_batches(*host, channel, greeting.forks);
  } catch (const std::exception& error) {
    // The harness's own failure must not pass for a crash of the target.
    record(no_job, {.kind = EventKind::worker_failed, .text = error.what()});
    _exit(1);
  }
}

}  // namespace lifetime
