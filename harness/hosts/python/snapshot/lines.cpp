#include "harness/hosts/python/snapshot/lines.hpp"

#include <map>
#include <mutex>

#include "harness/hosts/python/snapshot/frames.hpp"
#include "harness/meters/snapshot/origins.hpp"
#include "harness/meters/snapshot/recent_numbers.hpp"
#include "harness/model/observation.hpp"

namespace lifetime::snapshot {
namespace {

// NOLINTNEXTLINE(performance-enum-size): it shares a word with a hash.
enum class FileKind : std::uint32_t { library, users, importer, none };

constinit RecentNumbers<12> recent_files;
constinit RecentNumbers<14> recent_lines;
/// By a frame's address, its position when it was last found to be a library's. Most of a stack is
/// as it was at the last allocation.
constinit std::array<std::atomic<Address>, 2048> library_positions;

struct Lines {
  std::map<Strings, std::uint32_t> numbers{{{}, 0}};
  std::vector<const Strings*> by_number{&numbers.begin()->first};
};

[[gnu::noinline]] std::uint32_t find_kind_of_file(Address name) {
  const std::string file = letters_of(name);
  FileKind kind = is_users_file(file) ? FileKind::users : FileKind::library;
  if (file.starts_with("<frozen importlib")) kind = FileKind::importer;
  // The interpreter puts these between real frames.
  if (file == "<shim>" || file == "__init__") kind = FileKind::none;
  return static_cast<std::uint32_t>(kind);
}

FileKind kind_of_file(Address code) {
  const Address name = file_name_of(code);
  // With its length, since another string may come to have its address.
  return FileKind{recent_files.get(name + (field_of(name, 16) << 48U),
                                   [&] { return find_kind_of_file(name); })};
}

std::string named_frame(Address frame) {
  const Address code = code_in(frame);
  std::string words = text("{}{} ({}:{})", named_frame_mark, letters_of(name_of_code(code)),
                           letters_of(file_name_of(code)), line_in(frame));
  std::erase_if(words, [](char letter) { return letter == '<' || letter == '>'; });
  return words;
}

[[gnu::noinline]] std::uint32_t find_line(Address innermost, Address users) {
  Strings frames{named_frame(innermost)};
  if (users != 0 && users != innermost) frames.push_back(named_frame(users));
  const std::scoped_lock locked(records_lock);
  auto& lines = lasting<Lines>();
  if (lines.by_number.size() == most_lines && !lines.numbers.contains(frames)) return 0;
  const auto [entry, is_new] = lines.numbers.try_emplace(std::move(frames), lines.by_number.size());
  if (is_new) lines.by_number.push_back(&entry->first);
  return entry->second;
}

struct RunningLine {
  Address innermost = 0;
  Address users = 0;
  std::uint64_t hash = 0;
};

RunningLine read_running_line() {
  constexpr int deepest = 48;
  Address frame = innermost_frame(address_of(PyGILState_GetThisThreadState()));
  Address innermost = 0;
  Address users = 0;
  for (int depth = 0; frame != 0 && users == 0 && depth < deepest;
       frame = previous_frame(frame), ++depth) {
    std::atomic<Address>& known = library_positions[frame * 0x9e3779b97f4a7c15 >> 53U];
    const Address position = position_in(frame);
    if (innermost != 0 && known.load(std::memory_order_relaxed) == position) continue;
    const Address code = code_in(frame);
    if (code == 0) continue;
    const FileKind kind = kind_of_file(code);
    if (kind == FileKind::importer) return {.hash = excused_line};
    if (kind == FileKind::library) known.store(position, std::memory_order_relaxed);
    if (innermost == 0 && kind != FileKind::none) innermost = frame;
    if (kind == FileKind::users) users = frame;
  }
  if (innermost == 0) return {};
  return {innermost, users,
          position_in(innermost) + std::rotl(users == 0 ? 0 : position_in(users), 27)};
}

}  // namespace

bool is_users_file(std::string_view file) {
  return (file.starts_with('/') || file.ends_with(".py")) &&
         file.find("-packages/") == std::string_view::npos &&
         file.find("/lib/python3") == std::string_view::npos &&
         file.find("/lib64/python3") == std::string_view::npos;
}

std::uint32_t number_of_running_line() {
  const RunningLine line = read_running_line();
  if (line.innermost == 0) return 0;
  return recent_lines.get(line.hash, [&] { return find_line(line.innermost, line.users); });
}

[[gnu::flatten]] std::uint64_t hash_of_running_line() { return read_running_line().hash; }

const Strings& frames_of_line(std::uint32_t number) {
  return *lasting<Lines>().by_number.at(number);
}

}  // namespace lifetime::snapshot
