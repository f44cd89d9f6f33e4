#include "tools/cli/scripts.hpp"

#include "tools/cli/installation.hpp"
#include "tools/cli/programs.hpp"

namespace lifetime {
namespace {

constexpr const char* repeat_it = R"(
for _ in range(1000):
    trigger()
)";

constexpr const char* measure_it = R"py(
def resident_pages():
    with open("/proc/self/statm") as file:
        return int(file.read().split()[1])

before = resident_pages()
for _ in range(500):
    for _ in range(1000):
        trigger()
    if resident_pages() > before + 1250:
        raise SystemExit("the process has grown by 5 MB")
)py";

}  // namespace

void ScriptTrials::complete_or_clear(Sighting& sighting) {
  constexpr int most_failures = 2;
  const std::string start = std::exchange(sighting.script, {});
  const std::size_t folder_end = start.find('\n');
  const bool is_of_handles =
      sighting.kind == Sight::descriptors_pile_up || sighting.kind == Sight::threads_pile_up;
  if (folder_end == std::string::npos || is_of_handles ||
      sighting.provocation >= Provocation::own_code)
    return;
  int& failures = failures_[{sighting.kind, sighting.function}];
  if (failures >= most_failures) return;
  const bool is_loss = sighting.kind <= Sight::surplus || sighting.kind == Sight::type_kept ||
                       sighting.kind == Sight::memory_piles_up ||
                       sighting.kind == Sight::size_piles_up;
  const std::string script = (is_loss ? "" : "# Run it with PYTHONMALLOC=debug.\n") +
                             start.substr(folder_end + 1) + repeat_it + (is_loss ? measure_it : "");
  const bool shows_it =
      run_program({"env", is_loss ? "PYTHONMALLOC=default" : "PYTHONMALLOC=debug", python_,
                   installed("python/answer.py"), "try", start.substr(0, folder_end), script})
          .succeeded;
  failures = shows_it ? most_failures : failures + 1;
  if (shows_it) sighting.script = script;
}

}  // namespace lifetime
