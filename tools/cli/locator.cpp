#include "tools/cli/locator.hpp"

#include "tools/cli/cython_lines.hpp"
#include "tools/cli/installation.hpp"
#include "tools/cli/programs.hpp"

namespace lifetime {
namespace {

Place innermost_own_place(const Strings& pairs) {
  Place place;
  for (std::size_t i = 0; i + 1 < pairs.size(); i += 2) {
    place = {pairs[i], pairs[i + 1]};
    if (i + 3 < pairs.size()) place.host = pairs[pairs.size() - 2];
    if (!is_others_source(place)) break;
  }
  return place;
}

}  // namespace

std::vector<Place> locate_with_libdw(const Strings& frames) {
  // Well within the limit on a command line.
  constexpr std::size_t most_at_once = 1000;
  const std::string program = installed("") / "symbols/lifetime-check-symbols";
  const auto library_of = [](const std::string& frame) {
    return frame.substr(0, frame.rfind('+'));
  };
  std::vector<Place> places;
  CythonLines cython;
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
      if (parts.size() >= 2 && places.size() < end)
        places.push_back(cython.traced(innermost_own_place(parts)));
    }
    places.resize(end);
  }
  return places;
}

}  // namespace lifetime
