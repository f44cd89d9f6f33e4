#include "harness/meters/handles.hpp"

#include <dirent.h>
#include <fcntl.h>
#include <sys/syscall.h>
#include <unistd.h>

#include <filesystem>
#include <fstream>
#include <map>
#include <set>
#include <utility>

#include "harness/meters/process_size.hpp"
#include "harness/run/wire/channel.hpp"

namespace lifetime {
namespace {

namespace fs = std::filesystem;

Strings list_folder(const char* folder, std::string (*name_of_entry)(const fs::path&)) {
  Strings listed;
  std::error_code ignored;
  for (const fs::directory_entry& entry : fs::directory_iterator(folder, ignored))
    listed.push_back(text("{} {}", entry.path().filename().string(), name_of_entry(entry)));
  return listed;
}

Strings list_descriptors() {
  return list_folder("/proc/self/fd", [](const fs::path& entry) {
    std::error_code ignored;
    return fs::read_symlink(entry, ignored).string();
  });
}

Strings list_threads() {
  return list_folder("/proc/self/task", [](const fs::path& entry) {
    std::string name;
    std::getline(std::ifstream(entry / "comm"), name);
    return name;
  });
}

Strings list_mappings() {
  Strings listed;
  std::ifstream maps("/proc/self/maps");
  for (std::string line; std::getline(maps, line);) {
    if (const std::size_t file = line.find(" /"); file != std::string::npos)
      listed.push_back(line.substr(0, line.find(' ')) + line.substr(file));
  }
  return listed;
}

std::int64_t first_free_descriptor() {
  const Descriptor probe(open("/", O_PATH | O_CLOEXEC));
  return probe.number();
}

std::int64_t descriptor_count() {
  const Descriptor folder(open("/proc/self/fd", O_RDONLY | O_DIRECTORY | O_CLOEXEC));
  alignas(dirent64) std::array<char, 8192> chunk;
  std::int64_t count = 0;
  for (ssize_t size = 0;
       (size = syscall(SYS_getdents64, folder.number(), chunk.data(), chunk.size())) > 0;) {
    for (ssize_t at = 0; at < size; at += reinterpret_cast<dirent64*>(&chunk[at])->d_reclen)
      ++count;
  }
  return count;
}

/// Reading the table is dear, and no mapping is added without a change of size.
std::int64_t mapped_file_count() {
  static std::int64_t size_when_counted = 0;
  static std::int64_t count = 0;
  const std::int64_t size = process_size().virtual_bytes;
  if (std::exchange(size_when_counted, size) != size) count = mapping_count(Mappings::of_files);
  return count;
}

}  // namespace

const std::array<HandleKind, 3> handle_kinds{{
    {&Sample::threads, 128, list_threads},
    {&Sample::descriptors, 256, list_descriptors},
    {&Sample::mappings, 1024, list_mappings},
}};

void count_handles(bool quick, Sample& sample) {
  sample.threads = thread_count();
  sample.descriptors = quick ? first_free_descriptor() : descriptor_count();
  if (!quick) sample.mappings = mapped_file_count();
}

double HandleMark::rise() const {
  Sample now;
  count_handles(quick_, now);
  double largest = 0;
  for (const HandleKind& kind : handle_kinds) {
    largest = std::max(largest, static_cast<double>(now.*kind.count - start_.*kind.count) /
                                    static_cast<double>(kind.telling_rise));
  }
  return largest;
}

std::string commonest_since(const HandleKind& kind, const Strings& before) {
  const std::set<std::string> old(before.begin(), before.end());
  std::map<std::string, Strings> by_pattern;
  for (const std::string& handle : kind.list()) {
    if (old.contains(handle)) continue;
    const std::string name = handle.substr(handle.find(' ') + 1);
    std::string pattern = name;
    std::erase_if(pattern, [](char letter) { return letter >= '0' && letter <= '9'; });
    by_pattern[pattern].push_back(name);
  }
  const auto commonest =
      std::ranges::max_element(by_pattern, {}, [](const auto& like) { return like.second.size(); });
  return commonest == by_pattern.end() ? "" : commonest->second.front();
}

}  // namespace lifetime
