#include "tools/cli/limits.hpp"

#include <sched.h>

#include <cctype>
#include <charconv>

#include "harness/run/executor/container.hpp"

namespace lifetime {
namespace {

int usable_cores() {
  cpu_set_t cores;
  return sched_getaffinity(0, sizeof cores, &cores) == 0 ? CPU_COUNT(&cores) : 1;
}

/// "512M", "2GiB" or a number of bytes.
std::int64_t parse_size(std::string_view size) {
  double number = 0;
  const auto [end, error] = std::from_chars(size.data(), size.data() + size.size(), number);
  std::string unit(trim(size.substr(end - size.data())));
  for (char& letter : unit)
    letter = static_cast<char>(std::tolower(static_cast<unsigned char>(letter)));
  for (const std::string prefix : {"", "k", "m", "g", "t"}) {
    const bool matches = unit == prefix || unit == prefix + "b" || unit == prefix + "ib";
    if (error == std::errc{} && matches && number >= 1 << 20 && number < 1e18) {
      return static_cast<std::int64_t>(number);
    }
    number *= 1024;
  }
  throw InputError(
      text("'{}' is not a memory size of 1M or more; write it as in 512M or 2G", size));
}

Shard parse_shard(const std::string& words) {
  Shard shard;
  const char* last = words.data() + words.size();
  const auto index = std::from_chars(words.data(), last, shard.index);
  const bool has_slash = index.ec == std::errc{} && *index.ptr == '/';
  const auto count = has_slash ? std::from_chars(index.ptr + 1, last, shard.count) : index;
  constexpr int most = 1'000'000;
  if (!has_slash || count.ec != std::errc{} || count.ptr != last || shard.index < 1 ||
      shard.index > shard.count || shard.count > most) {
    throw InputError(text("--shard is '{}'; write I/N with I from 1 to N, as in 2/3", words));
  }
  return shard;
}

}  // namespace

Settings settings_from(const CheckOptions& options) {
  Settings settings{.filters = options.filters};
  if (!options.shard.empty()) settings.shard = parse_shard(options.shard);
  settings.timeout = Seconds(within("--timeout", options.timeout.value_or(10), 0.01, 1e6));
  Limits& limits = settings.limits;
  limits.exact_iterations = options.iterations.has_value();
  limits.iterations = within<std::int64_t>(
      "--iterations", options.iterations.value_or(limits.iterations), 10, 1'000'000'000);
  const ContainerLimits container = container_limits();
  limits.max_memory = options.max_memory.empty() ? container.memory_for_a_worker(limits.max_memory)
                                                 : parse_size(options.max_memory);
  const int jobs = container.workers(usable_cores(), limits.max_memory);
  settings.jobs =
      static_cast<int>(within<std::int64_t>("--jobs", options.jobs.value_or(jobs), 1, 256));
  return settings;
}

}  // namespace lifetime
