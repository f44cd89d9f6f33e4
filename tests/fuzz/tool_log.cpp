// However a tool's output is cut into pieces, it gives the same events.

#include "harness/run/executor/tool_log.hpp"

#include <cstdlib>

extern "C" int LLVMFuzzerTestOneInput(const std::uint8_t* data, std::size_t size) {
  using namespace lifetime;
  const std::string_view input(reinterpret_cast<const char*>(data), size);
  const auto events_with_cut = [&](std::size_t cut) {
    ToolLog log;
    log.feed(input.substr(0, cut));
    log.feed(input.substr(cut));
    Strings events;
    for (const auto& [job, event] : log.take_events()) {
      events.push_back(text("{} {} {} {}", job, event.step, event.text, event.stack));
    }
    return events;
  };
  if (events_with_cut(0) != events_with_cut(size / 2)) std::abort();
  return 0;
}
