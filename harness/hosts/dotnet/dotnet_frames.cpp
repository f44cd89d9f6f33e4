#include "harness/hosts/dotnet/dotnet_frames.hpp"

#include <fcntl.h>
#include <sys/mman.h>
#include <unistd.h>

#include <bit>
#include <charconv>

#include "harness/meters/safe_memory.hpp"
#include "harness/meters/stack_trace.hpp"
#include "harness/model/text.hpp"
#include "harness/run/wire/channel.hpp"

namespace lifetime {
namespace {

/// Takes a hexadecimal number and a space off the line.
std::uintptr_t take_number(std::string_view& line) {
  if (line.starts_with("0x")) line.remove_prefix(2);
  std::uintptr_t number = 0;
  const char* end = std::from_chars(line.begin(), line.end(), number, 16).ptr;
  line.remove_prefix(std::min<std::size_t>(end - line.begin() + 1, line.size()));
  return number;
}

/// Each line of the map is "START SIZE SIGNATURE".
std::string_view signature_at(std::uintptr_t code, std::string_view map) {
  std::string_view found;
  while (!map.empty()) {
    std::string_view line = map.substr(0, map.find('\n'));
    map.remove_prefix(std::min(line.size() + 1, map.size()));
    const std::uintptr_t start = take_number(line);
    if (code - start < take_number(line)) found = line;
  }
  return found;
}

/// "Type.Method (Assembly)" for "RESULT [Assembly] Type::Method(PARAMETERS)[TIER]". Nothing for
/// the runtime's stubs and the worker's own methods.
std::size_t write_method(std::string_view signature, std::span<char> out) {
  const std::size_t colons = signature.find("::");
  const std::size_t close = signature.rfind("] ", colons);
  const std::size_t open = signature.rfind('[', close);
  if (colons == std::string_view::npos || close == std::string_view::npos || open > close) return 0;
  const std::string_view assembly = signature.substr(open + 1, close - open - 1);
  const std::string_view type = signature.substr(close + 2, colons - close - 2);
  const std::string_view method =
      signature.substr(colons + 2, signature.find('(', colons) - colons - 2);
  if (type.starts_with("LifetimeCheck.") || method.starts_with("IL_STUB")) return 0;
  return write_words({type.substr(0, type.find('[')), ".", method, " (", assembly, ")"}, out);
}

/// It never calls the runtime, which may be in the middle of anything.
class DotnetFrames : public ManagedFrames {
 public:
  explicit DotnetFrames(std::string map_file) : map_file_(std::move(map_file)) {}

  /// Compiled methods keep a chain of frame pointers.
  void extend(StackTrace& stack, std::uintptr_t frame_pointer) noexcept override {
    struct Link {
      std::uintptr_t next;
      std::uintptr_t return_address;
    };
    constexpr std::uintptr_t largest_frame = 1 << 20;
    while (stack.depth < stack.frames.size()) {
      const std::optional<Link> link = peek(std::bit_cast<const Link*>(frame_pointer));
      if (!link || link->return_address == 0) return;
      stack.frames[stack.depth++] = link->return_address - 1;
      // Native code may keep anything in that register.
      if (link->next <= frame_pointer || link->next - frame_pointer > largest_frame) return;
      frame_pointer = link->next;
    }
  }

  std::size_t name(std::uintptr_t frame, std::span<char> out) noexcept override {
    const Descriptor file(open(map_file_.c_str(), O_RDONLY | O_CLOEXEC));
    const std::size_t size = file ? std::max<off_t>(lseek(file.number(), 0, SEEK_END), 0) : 0;
    void* map = mmap(nullptr, size, PROT_READ, MAP_PRIVATE, file.number(), 0);
    if (map == MAP_FAILED) return 0;
    const std::size_t written =
        write_method(signature_at(frame, {static_cast<const char*>(map), size}), out);
    munmap(map, size);
    return written;
  }

 private:
  std::string map_file_;
};

}  // namespace

void follow_dotnet_frames() {
  if (const char* folder = std::getenv("DOTNET_PerfMapJitDumpPath"))
    use_managed_frames(std::make_unique<DotnetFrames>(text("{}/perf-{}.map", folder, getpid())));
}

}  // namespace lifetime
