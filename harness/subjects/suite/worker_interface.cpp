#include "harness/subjects/suite/worker_interface.hpp"

#include <sys/auxv.h>

#include <cstring>

#include "harness/hosts/python/snapshot/count_log.hpp"
#include "harness/meters/snapshot/memory_map.hpp"
#include "harness/meters/snapshot/origins.hpp"
#include "harness/meters/snapshot/quarantine.hpp"
#include "harness/subjects/suite/suite_observer.hpp"
#include "harness/twins/schedule.hpp"

namespace lifetime::snapshot {
namespace {

constinit const char* first_failure = nullptr;

template <auto Work, class... Given>
auto catching(Given... given) noexcept -> decltype(Work(given...)) {
  try {
    return Work(given...);
  } catch (const std::exception& error) {
    if (!first_failure) first_failure = strdup(error.what());
    return decltype(Work(given...))();
  }
}

void start_without_python(int journal, const void* host_code) {
  set_host_code(module_around(address_of(host_code)), 0);
  for (const LoadedModule& module : loaded_modules()) {
    const auto [start, end] = module.extent();
    if (!is_host_code(start) && !own_module().holds(start) && !module.definition_of("malloc") &&
        module.base() != getauxval(AT_BASE))
      add_checked_code({start, end});
  }
  start_suite(journal);
  started_suite().prove();
}

std::int64_t begin_period(bool closely) {
  watches_shared_objects = closely;
  return started_suite().begin_test("");
}

PeriodEnd end_period() {
  const bool is_due = started_suite().end_test(false) == SnapshotNeed::now;
  if (take_suspicion_of_theft() || !misuses().empty() || is_due) return PeriodEnd::suspect;
  return started_suite().has_moved_counts() ? PeriodEnd::counts_moved : PeriodEnd::level;
}

void count_all_objects() { started_suite().count_all(); }

void take_snapshot_if_wanted() {
  if (started_suite().wants_last_snapshot()) started_suite().take_snapshot(false);
}

}  // namespace

extern "C" [[gnu::visibility("default")]] const WorkerMeters lifetime_check_worker_meters{
    catching<start_without_python>,
    catching<begin_period>,
    catching<end_period>,
    renew_suspicions,
    catching<count_all_objects>,
    catching<take_snapshot_if_wanted>,
    [](void (*beat)()) { while_waiting_for_twins = beat; },
    [] { return first_failure; }};

}  // namespace lifetime::snapshot
