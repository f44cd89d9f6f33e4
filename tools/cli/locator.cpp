#include "tools/cli/locator.hpp"

#include "tools/cli/installation.hpp"
#include "tools/cli/programs.hpp"

namespace lifetime {

std::vector<Place> locate_with_libdw(const Strings& frames) {
  // Well within the limit on a command line.
  constexpr std::size_t most_at_once = 1000;
  const std::string program = installed("") / "symbols/lifetime-check-symbols";
  const auto library_of = [](const std::string& frame) {
    return frame.substr(0, frame.rfind('+'));
  };
  std::vector<Place> places;
  while (places.size() < frames.size()) {
    const std::string library = library_of(frames[places.size()]);
    Strings command{program, library};
    std::size_t end = places.size();
    for (;
         end < frames.size() && library_of(frames[end]) == library && command.size() < most_at_once;
         ++end) {
      command.push_back(split(frames[end], '+').back());
    }
    for (const std::string& line : split(run_program(command).output, '\n')) {
      const Strings parts = split(line, '\t');
      if (parts.size() == 2 && places.size() < end) places.push_back({parts[0], parts[1]});
    }
    places.resize(end);
  }
  return places;
}

}  // namespace lifetime
