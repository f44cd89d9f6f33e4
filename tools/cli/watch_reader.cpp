#include "tools/cli/watch_reader.hpp"

#include <fcntl.h>
#include <sys/file.h>
#include <sys/mman.h>
#include <sys/stat.h>
#include <sys/syscall.h>

#include "harness/meters/process_size.hpp"
#include "harness/run/executor/process.hpp"
#include "harness/run/executor/symbols.hpp"
#include "tools/cli/installation.hpp"
#include "tools/cli/locator.hpp"

namespace lifetime {

WatchReader::WatchReader()
    : journal_(checked(static_cast<int>(syscall(SYS_memfd_create, "lifetime-check", MFD_CLOEXEC)),
                       "make a file in memory")) {
  checked(ftruncate(journal_.number(), watch_control_size), "make a file in memory");
  void* mapped =
      mmap(nullptr, watch_control_size, PROT_READ | PROT_WRITE, MAP_SHARED, journal_.number(), 0);
  checked(mapped == MAP_FAILED ? -1 : 0, "map a file");
  control_ = static_cast<WatchControl*>(mapped);
  installed("python/watching.py")
      .string()
      .copy(control_->python_part.data(), control_->python_part.size() - 1);
}

std::string WatchReader::address() const {
  struct stat status{};
  fstat(journal_.number(), &status);
  return text("{}:/proc/{}/fd/{}", status.st_ino, getpid(), journal_.number());
}

void WatchReader::read_on() {
  for (const std::string& line : read_whole_lines(journal_.number(), offset_)) {
    try {
      take_in(decode_watch_entry(line));
    } catch (const std::exception&) {
      // A process that is killed may leave half a line.
      ++control_->failures;
    }
  }
  // A service may be watched for weeks.
  fallocate(journal_.number(), FALLOC_FL_PUNCH_HOLE | FALLOC_FL_KEEP_SIZE, watch_control_size,
            offset_ - off_t{watch_control_size});
}

void WatchReader::take_in(WatchEntry entry) {
  Record& record = records_[entry.process];
  ProcessObservation& process = record.observation;
  if (record.id == 0 && entry.id != 0) {
    record.id = static_cast<pid_t>(entry.id);
    process.is_fork = entry.is_fork;
    newest_[record.id] = &record;
  }
  if (entry.census) process.censuses.push_back(std::move(*entry.census));
  for (const Reason& why : entry.unchecked) add_once(process.unchecked, why);
  process.has_ended = process.has_ended || entry.has_ended;
  if (entry.begins_snapshot) record.has_begun_snapshot = process.awaits_snapshot = true;
  if (entry.has_ended) record.has_begun_last_snapshot = entry.begins_snapshot;
  if (!entry.snapshot) return;
  // An earlier one may take longer than the last.
  auto& snapshots = process.snapshots;
  if (entry.snapshot->is_last || snapshots.empty() || !snapshots.back().is_last) {
    process.awaits_snapshot = record.has_begun_last_snapshot && !entry.snapshot->is_last;
    snapshots.push_back(std::move(*entry.snapshot));
  } else {
    snapshots.insert(snapshots.end() - 1, std::move(*entry.snapshot));
  }
  if (snapshots.size() > 2) snapshots.erase(snapshots.begin());
}

bool WatchReader::is_running(const Record& record) const {
  return !record.observation.has_ended && record.id != 0 && newest_.at(record.id) == &record &&
         process_size(record.id).virtual_bytes > 0;
}

bool WatchReader::expects_snapshots() const {
  return std::ranges::any_of(records_, [&](const auto& entry) {
    return !entry.second.has_begun_snapshot && is_running(entry.second);
  });
}

void WatchReader::forget_snapshots() {
  for (auto& [number, record] : records_) record.has_begun_snapshot = false;
}

bool WatchReader::has_running_snapshot() const {
  if (flock(journal_.number(), LOCK_EX | LOCK_NB) != 0) return true;
  flock(journal_.number(), LOCK_UN);
  return false;
}

std::vector<ProcessObservation> WatchReader::processes(pid_t program) const {
  std::vector<ProcessObservation> all;
  for (const auto& [number, record] : records_) {
    const bool is_replaced = record.id != 0 && newest_.at(record.id) != &record;
    // Such as a shell that has only started the next program.
    if (is_replaced && record.observation.snapshots.empty()) continue;
    ProcessObservation& process = all.emplace_back(record.observation);
    const bool is_main = record.id == program && !is_replaced;
    process.name = is_main ? "the main process" : text("process {}", record.id);
    if (!process.has_ended && !is_running(record))
      process.unchecked.push_back({Why::no_last_snapshot});
    if (is_running(record)) process.unchecked.push_back({Why::still_running});
    if (is_main) std::ranges::rotate(all, all.end() - 1);
  }
  std::vector<Stack*> stacks;
  for (ProcessObservation& process : all) {
    for (ProgramSnapshot& snapshot : process.snapshots) {
      for (Portion& portion : snapshot.portions) {
        for (Stack& stack : portion.sighting.stacks) stacks.push_back(&stack);
      }
    }
  }
  name_stacks(stacks, locate_with_libdw);
  return all;
}

}  // namespace lifetime
