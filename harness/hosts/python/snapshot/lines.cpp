#include "harness/hosts/python/snapshot/lines.hpp"

#include <map>
#include <mutex>

#include "harness/hosts/python/snapshot/frames.hpp"
#include "harness/meters/snapshot/origins.hpp"
#include "harness/meters/snapshot/recent_numbers.hpp"
#include "harness/model/observation.hpp"

namespace lifetime::snapshot {
namespace {

/// A frame of a later kind matters more to a line.
enum class FileKind : std::uint8_t { none, library, users, importer };

constinit RecentNumbers<12> recent_files;
constinit RecentNumbers<14> recent_lines;
constinit RecentNumbers<12> recent_codes;

/// The code of a module is freed when it has run, and other code gets its address. So the keys
/// above have a count of freed code objects: of all, or of those with a like address.
constinit std::atomic<std::uint32_t> freed_codes = 0;
constinit std::array<std::atomic<std::uint16_t>, 256> freed_codes_by_address;
constinit void (*original_code_dealloc)(Address) = nullptr;

std::atomic<std::uint16_t>& freed_codes_like(Address code) {
  return freed_codes_by_address[hash_with(0, code) >> 56U];
}

void dealloc_code(Address code) {
  ++freed_codes_like(code);
  ++freed_codes;
  original_code_dealloc(code);
}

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

[[gnu::noinline]] std::uint32_t find_kind_of_code(Address frame, Address salt) {
  if (code_in(frame) == 0) return static_cast<std::uint32_t>(FileKind::none);
  const Address name = file_name_of(code_in(frame));
  return recent_files.get(name + salt, [name] { return find_kind_of_file(name); });
}

/// It is asked of each frame at each allocation, and mostly reads no object.
[[gnu::always_inline]] inline FileKind kind_of_frame(Address frame, Address code, Address salt) {
  return static_cast<FileKind>(
      recent_codes.get(code + salt, [=] { return find_kind_of_code(frame, salt); }));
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

[[gnu::always_inline]] inline RunningLine read_running_line() {
  constexpr int deepest = 48;
  const Address salt = Address{freed_codes.load(std::memory_order_relaxed)} << 47U;
  Address frame = innermost_frame(address_of(PyGILState_GetThisThreadState()));
  const Address code_offset = frame_layout.code;
  const Address previous_offset = frame_layout.previous;
  RunningLine line;
  for (int depth = 0; frame != 0 && depth < deepest;
       frame = at<Address>(frame + previous_offset), ++depth) {
    const Address code = at<Address>(frame + code_offset) & ~Address{7};
    const FileKind kind = kind_of_frame(frame, code, salt);
    if (kind <= (line.innermost == 0 ? FileKind::none : FileKind::library)) [[likely]]
      continue;
    if (kind == FileKind::importer) return {.hash = excused_line};
    line.hash = hash_with(line.hash + freed_codes_like(code), position_in(frame));
    if (line.innermost == 0) line.innermost = frame;
    if (kind == FileKind::users) return {line.innermost, frame, line.hash};
  }
  return line;
}

std::uint32_t number_of_running_line() {
  const RunningLine line = read_running_line();
  if (line.innermost == 0) return 0;
  return recent_lines.get(line.hash, [&] { return find_line(line.innermost, line.users); });
}

std::uint64_t hash_of_running_line() { return read_running_line().hash; }

}  // namespace

bool is_users_file(std::string_view file) {
  return (file.starts_with('/') || file.ends_with(".py")) &&
         file.find("-packages/") == std::string_view::npos &&
         file.find("/lib/python3") == std::string_view::npos &&
         file.find("/lib64/python3") == std::string_view::npos;
}

void start_reading_lines() {
  original_code_dealloc = std::bit_cast<void (*)(Address)>(
      std::exchange(field_of(cpython.code_type, TypeField::dealloc), address_of(dealloc_code)));
  running_line = number_of_running_line;
  running_line_hash = hash_of_running_line;
}

const Strings& frames_of_line(std::uint32_t number) {
  return *lasting<Lines>().by_number.at(number);
}

}  // namespace lifetime::snapshot
