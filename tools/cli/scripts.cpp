#include "tools/cli/scripts.hpp"

#include "tools/cli/installation.hpp"
#include "tools/cli/programs.hpp"

namespace lifetime {

void ScriptTrials::complete_or_clear(Sighting& sighting) {
  constexpr int most_failures = 3;
  const std::string start = std::exchange(sighting.script, {});
  const std::size_t folder_end = start.find('\n');
  if (folder_end == std::string::npos || sighting.provocation >= Provocation::own_code) return;
  int& failures = failures_[{sighting.kind, sighting.function}];
  if (failures >= most_failures) return;
  // The debugging allocator makes a misuse crash, and hides a small loss.
  const bool is_loss =
      sighting.kind <= Sight::surplus || sighting.kind == Sight::type_kept ||
      (sighting.kind >= Sight::memory_piles_up && sighting.kind < Sight::signalled);
  const ProgramResult trial =
      run_program({"env", is_loss ? "PYTHONMALLOC=default" : "PYTHONMALLOC=debug", python_,
                   installed("python/answer.py"), "try", name_of(sighting.kind),
                   start.substr(0, folder_end), start.substr(folder_end + 1)});
  failures = trial.succeeded ? most_failures : failures + 1;
  if (trial.succeeded) sighting.script = trial.output;
}

}  // namespace lifetime
