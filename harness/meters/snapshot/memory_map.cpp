#include "harness/meters/snapshot/memory_map.hpp"

#include <fcntl.h>
#include <sys/mman.h>
#include <sys/syscall.h>

#include <array>
#include <cerrno>
#include <charconv>
#include <cstring>

#include "harness/meters/loaded_module.hpp"

namespace lifetime::snapshot {
namespace {

Descriptor open_own(const char* file) {
  return Descriptor(static_cast<int>(syscall(SYS_openat, AT_FDCWD, file, O_RDONLY | O_CLOEXEC)));
}

std::string_view take_word(std::string_view& line) {
  const std::string_view word = line.substr(0, line.find(' '));
  line.remove_prefix(std::min(line.find_first_not_of(' ', word.size()), line.size()));
  return word;
}

/// Calls `visit` with the range, the access, such as "rw-p", and the name of each mapping.
template <class Visit>
void for_each_mapping(Visit visit) {
  const Descriptor maps = open_own("/proc/self/maps");
  std::string all;
  std::array<char, 4096> chunk;
  for (ssize_t size = 0; (size = read(maps.number(), chunk.data(), chunk.size())) > 0;)
    all.append(chunk.data(), static_cast<std::size_t>(size));
  const auto number_in = [](std::string_view digits) {
    Address number = 0;
    std::from_chars(digits.data(), digits.data() + digits.size(), number, 16);
    return number;
  };
  // "START-END ACCESS OFFSET DEVICE INODE NAME"
  for (std::string_view line : split(all, '\n')) {
    const std::string_view span = take_word(line);
    const std::string_view access = take_word(line);
    for (int skipped = 0; skipped < 3; ++skipped) take_word(line);
    if (access.size() != 4) continue;
    visit(Range{number_in(span.substr(0, span.find('-'))),
                number_in(span.substr(span.find('-') + 1))},
          access, line);
  }
}

bool is_device(std::string_view name) {
  return name.starts_with("/dev/") && !name.starts_with("/dev/zero") &&
         !name.starts_with("/dev/shm/");
}

}  // namespace

bool map_exactly(Range pages, int protection) {
  // An older kernel takes the address as a hint.
  constexpr int fixed_without_replacing = 0x100000;
  const int before = errno;
  const std::size_t size = pages.end - pages.start;
  const auto mapped =
      static_cast<Address>(syscall(SYS_mmap, pages.start, size, protection,
                                   MAP_PRIVATE | MAP_ANONYMOUS | fixed_without_replacing, -1, 0L));
  if (mapped != pages.start && mapped != UINTPTR_MAX) unmap({mapped, mapped + size});
  errno = before;
  return mapped == pages.start;
}

bool extend_mapping(Address from, Address to) {
  return page_ceiling(from) == page_ceiling(to) ||
         map_exactly({page_ceiling(from), page_ceiling(to)}, PROT_READ | PROT_WRITE);
}

void unmap(Range pages) {
  if (pages.end > pages.start) syscall(SYS_munmap, pages.start, pages.end - pages.start);
}

bool protect(Range pages, int protection) {
  const Address start = page_floor(pages.start);
  return syscall(SYS_mprotect, start, page_ceiling(pages.end) - start, protection) == 0;
}

void wipe(Range range) {
  const Range whole{page_ceiling(range.start), page_floor(range.end)};
  if (whole.start >= whole.end ||
      syscall(SYS_madvise, whole.start, whole.end - whole.start, MADV_DONTNEED) != 0) {
    std::memset(&at<char>(range.start), 0, range.end - range.start);
    return;
  }
  std::memset(&at<char>(range.start), 0, whole.start - range.start);
  std::memset(&at<char>(whole.end), 0, range.end - whole.end);
}

std::vector<Region> private_regions() {
  std::vector<Region> regions;
  for_each_mapping([&](Range range, std::string_view access, std::string_view name) {
    const bool is_writable = access[1] == 'w';
    // Reading a device's memory can have effects.
    if (access[0] == 'r' && access[3] == 'p' && (is_writable ? !is_device(name) : name.empty()))
      regions.push_back({range, is_writable, name == "[stack]"});
  });
  return regions;
}

bool maps_a_file() {
  bool is_found = false;
  for_each_mapping([&](Range range, std::string_view access, std::string_view name) {
    const auto is_under = [&](std::string_view start) { return name.starts_with(start); };
    if (is_found || !is_under("/") ||
        std::ranges::any_of(std::array{"/usr/", "/dev/zero", "/SYSV", "/memfd:"}, is_under))
      return;
    is_found =
        access[3] == 's' ||
        (access[1] == 'w' && !module_around(range.end - page_size).holds(range.end - page_size));
  });
  return is_found;
}

std::vector<SharedRegion> shared_regions() {
  std::vector<SharedRegion> regions;
  for_each_mapping([&](Range range, std::string_view access, std::string_view name) {
    const int protection = (access[0] == 'r' ? PROT_READ : 0) |
                           (access[1] == 'w' ? PROT_WRITE : 0) | (access[2] == 'x' ? PROT_EXEC : 0);
    if (access[3] == 's' || is_device(name))
      regions.push_back({range, protection, is_device(name) || name.starts_with("anon_inode:")});
  });
  return regions;
}

TouchedPages::TouchedPages() : table_(open_own("/proc/self/pagemap")) {}

void TouchedPages::visit(Range range, const std::function<void(Range)>& visitor) const {
  constexpr std::uint64_t present_or_swapped = std::uint64_t{3} << 62U;
  constexpr Address least_worth_asking = 16 * page_size;
  if (range.end - range.start < least_worth_asking) return visitor(range);
  std::array<std::uint64_t, 2048> entries;
  Address run_start = range.start;
  for (Address page = page_floor(range.start); page < range.end;) {
    const std::size_t wanted =
        std::min<std::size_t>(entries.size(), (page_ceiling(range.end) - page) / page_size);
    const ssize_t size = pread(table_.number(), entries.data(), wanted * sizeof entries[0],
                               static_cast<off_t>(page / page_size * sizeof entries[0]));
    if (size <= 0) break;
    for (const std::uint64_t entry : std::span(entries).first(size / sizeof entries[0])) {
      if ((entry & present_or_swapped) == 0) {
        if (run_start < page) visitor({run_start, page});
        run_start = page + page_size;
      }
      page += page_size;
    }
  }
  if (run_start < range.end) visitor({run_start, range.end});
}

Range module_around(Address address) {
  for (const LoadedModule& module : loaded_modules()) {
    if (module.holds(&at<char>(address))) return {module.extent().first, module.extent().second};
  }
  return {};
}

Range globals_around(Address address) {
  for (const LoadedModule& module : loaded_modules()) {
    if (module.holds(&at<char>(address))) return {module.globals().first, module.globals().second};
  }
  return {};
}

Range own_module() {
  static const Range own = module_around(address_of(own_module));
  return {own.start, page_ceiling(own.end)};
}

}  // namespace lifetime::snapshot
