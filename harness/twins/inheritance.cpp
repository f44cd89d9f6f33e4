#include "harness/twins/inheritance.hpp"

#include <fcntl.h>
#include <sys/mman.h>
#include <sys/stat.h>
#include <sys/syscall.h>

#include <filesystem>

#include "harness/meters/safe_memory.hpp"
#include "harness/meters/snapshot/memory_map.hpp"

namespace lifetime::snapshot {
namespace {

struct MovedMapping {
  Range place;
  /// 0 for a device's, which even a read may change.
  Address moved_to = 0;
  int protection = 0;
};

/// Not on the heap, whose pages may be guarded when a fault is handled.
constinit std::array<MovedMapping, 4096> moved_mappings;
constinit std::size_t moved_count = 0;

bool replace_descriptor(int number, int null) {
  struct stat status{};
  // It was the one that listed them.
  if (fstat(number, &status) != 0) return true;
  const bool is_output = number == STDOUT_FILENO || number == STDERR_FILENO;
  const bool is_file = !is_output && (S_ISREG(status.st_mode) || S_ISDIR(status.st_mode));
  const Descriptor again(
      is_file ? open(text("/proc/self/fd/{}", number).c_str(), O_RDONLY | O_NONBLOCK) : -1);
  if (again) lseek(again.number(), lseek(number, 0, SEEK_CUR), SEEK_SET);
  return dup2(again ? again.number() : null, number) == number;
}

}  // namespace

bool replace_descriptors(int kept) {
  std::vector<int> numbers;
  std::error_code error;
  for (const auto& entry : std::filesystem::directory_iterator("/proc/self/fd", error))
    numbers.push_back(std::stoi(entry.path().filename()));
  // The lowest numbers may be closed, and must not be left to other files.
  numbers.insert(numbers.end(), {STDOUT_FILENO, STDERR_FILENO});
  const int null = open("/dev/null", O_RDWR);
  return !error && null >= 0 && std::ranges::all_of(numbers, [&](int number) {
    return number == kept || number == null || replace_descriptor(number, null);
  });
}

bool replace_shared_mappings() {
  for (const SharedRegion& region : shared_regions()) {
    if (moved_count == moved_mappings.size()) return false;
    const std::size_t size = region.end - region.start;
    constexpr int anonymous = MAP_PRIVATE | MAP_ANONYMOUS | MAP_NORESERVE;
    long away = region.is_device ? -1 : syscall(SYS_mmap, 0L, size, PROT_NONE, anonymous, -1, 0L);
    if (away != -1)
      away = syscall(SYS_mremap, region.start, size, size, MREMAP_MAYMOVE | MREMAP_FIXED, away);
    const Address moved_to = away == -1 ? 0 : static_cast<Address>(away);
    if ((moved_to != 0 && !protect({moved_to, moved_to + size}, PROT_READ)) ||
        syscall(SYS_mmap, region.start, size, PROT_NONE, anonymous | MAP_FIXED, -1, 0L) == -1)
      return false;
    moved_mappings[moved_count++] = {region, moved_to, region.protection};
  }
  return true;
}

SharedTouch absorb_shared_touch(Address address) {
  const Range page{page_floor(address), page_floor(address) + page_size};
  for (const auto& [place, moved_to, protection] : std::span(moved_mappings).first(moved_count)) {
    // A page that can be read has been copied, and the fault is the program's own.
    if (!place.holds(address) || protection == PROT_NONE || peek(&at<char>(address))) continue;
    const bool is_copied =
        moved_to != 0 && protect(page, PROT_READ | PROT_WRITE) &&
        peek(&at<char>(moved_to + page.start - place.start), &at<char>(page.start), page_size) &&
        protect(page, protection);
    return is_copied ? SharedTouch::copied : SharedTouch::of_a_device;
  }
  return SharedTouch::none;
}

}  // namespace lifetime::snapshot
