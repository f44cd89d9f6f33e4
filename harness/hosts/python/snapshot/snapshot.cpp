#include "harness/hosts/python/snapshot/snapshot.hpp"

#include <dlfcn.h>
#include <pthread.h>
#include <sys/mman.h>
#include <sys/syscall.h>

#include <mutex>

#include "harness/hosts/python/snapshot/allocator.hpp"
#include "harness/hosts/python/snapshot/border.hpp"
#include "harness/hosts/python/snapshot/free_threading.hpp"
#include "harness/hosts/python/snapshot/planted_faults.hpp"
#include "harness/hosts/python/snapshot/scan.hpp"
#include "harness/meters/snapshot/fork.hpp"
#include "harness/meters/snapshot/malloc_hooks.hpp"
#include "harness/meters/snapshot/memory_map.hpp"
#include "harness/meters/snapshot/quarantine.hpp"
#include "harness/meters/snapshot/redirection.hpp"
#include "harness/meters/snapshot/resources.hpp"
#include "harness/run/wire/suite_journal.hpp"

namespace lifetime::snapshot {
namespace {

constinit bool is_started = false;
constinit bool has_malloc = false;
constinit bool has_objects = false;

/// A file in memory, by which the fork hands over one list.
class Parcel {
 public:
  Parcel() : file_(static_cast<int>(syscall(SYS_memfd_create, "lifetime-check", MFD_CLOEXEC))) {}

  void clear() const {
    if (ftruncate(file_.number(), 0) != 0) throw CannotCheck("no file");
  }

  template <class Items>
  void add(const Items& items) const {
    for (auto bytes = std::as_bytes(std::span(items)); !bytes.empty();) {
      const ssize_t count =
          pwrite(file_.number(), bytes.data(), bytes.size(), static_cast<off_t>(size()));
      if (count <= 0) throw CannotCheck("no room");
      bytes = bytes.subspan(static_cast<std::size_t>(count));
    }
  }

  /// The mapping is shared, so it is no root.
  template <class Item>
  std::span<Item> map() const {
    const auto mapped = size() == 0 ? -1
                                    : syscall(SYS_mmap, 0L, size(), PROT_READ | PROT_WRITE,
                                              MAP_SHARED | MAP_POPULATE, file_.number(), 0L);
    if (mapped == -1) return {};
    return {&at<Item>(static_cast<Address>(mapped)), size() / sizeof(Item)};
  }

  template <class Item>
  std::vector<Item> read() const {
    const std::span<Item> mapped = map<Item>();
    std::vector<Item> items(mapped.begin(), mapped.end());
    unmap({address_of(mapped.data()), address_of(mapped.data()) + mapped.size_bytes()});
    return items;
  }

 private:
  std::size_t size() const { return std::max<off_t>(lseek(file_.number(), 0, SEEK_END), 0); }

  Descriptor file_;
};

std::string encoded(std::vector<PeriodSighting> sightings) {
  SuiteEntry entry;
  for (auto& [periods, sighting] : sightings)
    entry.sightings.push_back({{periods.begin(), periods.end()}, std::move(sighting)});
  return encode(entry);
}

std::vector<PeriodSighting> decoded(const std::vector<char>& line) {
  std::vector<PeriodSighting> sightings;
  for (auto& [periods, sighting] : decode_suite_entry({line.data(), line.size()}).sightings)
    sightings.push_back({{periods.begin(), periods.end()}, std::move(sighting)});
  return sightings;
}

void retire_slots(const std::vector<Address>& starts) {
  const std::scoped_lock locked(heap_lock);
  for (const Address start : starts) {
    // The fork has added slots of its own.
    if (const Block block = block_at(start)) block.info->is_retired = true;
  }
}

void lock_for_fork() {
  records_lock.lock();
  heap_lock.lock();
}

void unlock_after_fork() {
  heap_lock.unlock();
  records_lock.unlock();
}

MeterState meter_state(const char* name, Reason obstacle, bool is_proved) {
  if (!obstacle && !is_proved) obstacle = {Why::missed_planted_fault};
  return {name, !obstacle, obstacle};
}

}  // namespace

void start_meters() {
  if (is_started) {
    is_observing = true;
    return;
  }
  if (dlsym(RTLD_DEFAULT, "__sanitizer_set_report_path"))
    throw CannotCheck("a sanitizer is loaded, which has the heap to itself; run without it");
  own_module();
  is_started = true;
  pthread_atfork(lock_for_fork, unlock_after_fork, [] {
    unlock_after_fork();
    is_observing = false;
    current_period = nobodys;
  });
  has_malloc = take_over_malloc();
  if (has_malloc) watch_resources();
  if (cpython.is_loaded()) start_meters_of_objects();
  is_observing = true;
}

void start_meters_of_objects() {
  has_objects = take_over_python_allocator(has_malloc);
  if (has_objects) watch_counts_at_border();
}

bool sees_malloc() { return has_malloc; }

void stop_meters() {
  is_observing = false;
  current_period = nobodys;
  forget_counts();
  forget_suspects();
  forget_pools();
}

void mark_as_reported(const std::vector<Address>& lost) {
  for (const Address start : lost) {
    if (mapping_range.holds(start)) {
      forget_mapping(start);
      continue;
    }
    const std::scoped_lock locked(heap_lock);
    BlockInfo& info = *block_at(start).info;
    if (info.state == BlockState::live) info.state = BlockState::reported;
  }
}

bool sees_objects() { return has_objects; }

std::vector<MeterState> prove_meters(Period period) {
  const PlantedFaults planted(period, has_malloc, has_objects);
  const std::vector<PeriodSighting> found =
      take_snapshot({.first_new = period}).value_or(std::vector<PeriodSighting>{});
  const auto has = [&](Sight kind, bool of_object = false) {
    return std::ranges::any_of(found, [&](const PeriodSighting& one) {
      return one.sighting.kind == kind && one.sighting.function == PlantedFaults::function_name &&
             one.sighting.object.empty() != of_object;
    });
  };
  const Reason no_malloc{has_malloc ? Why::none : Why::malloc_cannot_be_replaced};
  const Reason no_objects{has_objects ? Why::none : Why::unknown_python_allocator};
  std::vector meters{meter_state("heap", no_malloc, has(Sight::lost_blocks)),
                     meter_state("mappings", no_malloc, has(Sight::lost_mapping)),
                     meter_state("frees", no_malloc,
                                 has(Sight::freed_twice) && has(Sight::written_after_release))};
  if (!cpython.is_loaded()) return meters;
  meters.push_back(meter_state("objects", no_objects, has(Sight::lost_blocks, true)));
  meters.push_back(
      meter_state("references", no_objects, has(Sight::surplus, true) && has(Sight::stolen, true)));
  return meters;
}

std::optional<std::vector<PeriodSighting>> take_snapshot(const Circumstances& circumstances) {
  const Address stack_in_use =
      circumstances.running == nobodys ? address_of(__builtin_frame_address(0)) : 0;
  check_quarantine();
  const Parcel sightings;
  const Parcel balances;
  const Parcel lost;
  const Parcel stale_targets;
  const auto work = [&] {
    for (const Parcel* parcel : {&sightings, &balances, &lost, &stale_targets}) parcel->clear();
    ScanResult result = scan(circumstances, has_objects, stack_in_use,
                             [&](std::span<const Balance> few) { balances.add(few); });
    sightings.add(encoded(std::move(result.sightings)));
    lost.add(result.lost);
    stale_targets.add(result.stale_targets);
  };
  std::optional<StoppedWorld> world;
  if (circumstances.running == nobodys) world.emplace();
  if (!run_in_fork(work)) return std::nullopt;
  std::vector<PeriodSighting> found = decoded(sightings.read<char>());
  const auto is_in_doubt = [&](const PeriodSighting& one) {
    return one.sighting.kind <= Sight::surplus &&
           circumstances.native_periods.contains(one.periods.front());
  };
  // Another thread may have the only pointer in a register. It is disturbed only to rule that out.
  if (const std::vector<int> threads = other_threads();
      !threads.empty() && std::ranges::any_of(found, is_in_doubt)) {
    if (!run_in_fork(work, threads)) return std::nullopt;
    found = decoded(sightings.read<char>());
  }
  mark_as_reported(lost.read<Address>());
  retire_slots(stale_targets.read<Address>());
  adopt_balances(balances.map<Balance>());
  forget_misuses();
  return found;
}

}  // namespace lifetime::snapshot
