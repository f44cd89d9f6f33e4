#include "harness/meters/process_size.hpp"

#include <fcntl.h>
#include <sys/stat.h>

#include <array>
#include <cstdio>
#include <cstdlib>
#include <span>

#include "harness/run/wire/channel.hpp"

namespace lifetime {

ProcessSize process_size(pid_t process) {
  std::array<char, 128> line{"/proc/self/statm"};
  if (process != 0) std::snprintf(line.data(), line.size(), "/proc/%d/statm", process);
  const Descriptor file(open(line.data(), O_RDONLY | O_CLOEXEC));
  line = {};
  if (!file || read(file.number(), line.data(), line.size() - 1) <= 0) return {};
  char* rest = nullptr;
  const std::int64_t virtual_pages = std::strtoll(line.data(), &rest, 10);
  const std::int64_t resident_pages = std::strtoll(rest, &rest, 10);
  const std::int64_t shared_pages = std::strtoll(rest, nullptr, 10);
  return {resident_pages * getpagesize(), virtual_pages * getpagesize(),
          shared_pages * getpagesize()};
}

int thread_count() {
  struct stat tasks{};
  // Each thread is a folder, beside "." and "..". Where that fails, assume company.
  const bool known = stat("/proc/self/task", &tasks) == 0 && tasks.st_nlink > 2;
  return known ? static_cast<int>(tasks.st_nlink) - 2 : 2;
}

std::int64_t mapping_count(Mappings which) {
  const Descriptor file(open("/proc/self/maps", O_RDONLY | O_CLOEXEC));
  std::array<char, 16384> chunk;
  std::int64_t lines = 0;
  bool has_file = false;
  for (ssize_t count = 0; (count = read(file.number(), chunk.data(), chunk.size())) > 0;) {
    for (const char letter : std::span(chunk.data(), count)) {
      if (letter == '\n' && (has_file || which == Mappings::all)) ++lines;
      has_file = letter != '\n' && (has_file || letter == '/');
    }
  }
  return lines;
}

}  // namespace lifetime
