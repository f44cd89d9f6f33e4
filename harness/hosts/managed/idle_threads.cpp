#include "harness/hosts/managed/idle_threads.hpp"

#include <fcntl.h>
#include <sys/syscall.h>
#include <unistd.h>

#include <array>
#include <filesystem>
#include <thread>

#include "harness/run/wire/channel.hpp"

namespace lifetime {
namespace {

using namespace std::chrono_literals;

bool is_running(const std::filesystem::path& thread) {
  const Descriptor file(open((thread / "stat").c_str(), O_RDONLY | O_CLOEXEC));
  std::array<char, 64> start{};
  if (!file || read(file.number(), start.data(), start.size() - 1) <= 0) return false;
  // The state follows the name, which stands in parentheses and may contain some.
  const std::string_view line = start.data();
  const std::string_view rest = line.substr(line.rfind(')') + 1);
  return rest.starts_with(" R") || rest.starts_with(" D");
}

bool others_sleep() {
  const std::string own = std::to_string(syscall(SYS_gettid));
  std::error_code ignored;
  return std::ranges::none_of(std::filesystem::directory_iterator("/proc/self/task", ignored),
                              [&](const std::filesystem::path& thread) {
                                return thread.filename() != own && is_running(thread);
                              });
}

}  // namespace

bool wait_for_idle_threads(Clock::duration limit) {
  const Clock::time_point end = Clock::now() + limit;
  // One look can miss a thread that is woken by another, which then goes to sleep.
  constexpr int quiet_looks = 2;
  for (int quiet = 0; quiet < quiet_looks;) {
    quiet = others_sleep() ? quiet + 1 : 0;
    if (quiet > 0) continue;
    if (Clock::now() > end) return false;
    std::this_thread::sleep_for(200us);
  }
  return true;
}

}  // namespace lifetime
