#include "harness/run/explore/explorer.hpp"
#include "reports/baseline/version_range.hpp"
#include "reports/lifecycle_file.hpp"
#include "reports/output_file.hpp"
#include "tools/cli/commands.hpp"
#include "tools/cli/display.hpp"
#include "tools/cli/limits.hpp"
#include "tools/cli/publishing.hpp"
#include "tools/cli/setup.hpp"

namespace lifetime {
namespace {

namespace fs = std::filesystem;

/// The folder itself is made only when there is something to save.
void check_folder(const fs::path& folder) {
  std::error_code ignored;
  fs::path file = fs::absolute(folder / "case.toml");
  while (!fs::exists(file.parent_path(), ignored)) file = file.parent_path();
  check_writable(file);
}

std::string save_case(const fs::path& folder, const Case& saved) {
  std::error_code ignored;
  create_directories(folder, ignored);
  const fs::path file = folder / (saved.lifecycle->name + ".toml");
  // The name follows from the contents, and the user may have added notes since.
  if (!exists(file, ignored)) {
    replace_file(file, [&](std::ostream& stream) { write_lifecycle_file(stream, saved); });
  }
  return file;
}

std::vector<FindingKey> accepted_keys(const Baseline& baseline, const TargetSummary& target) {
  std::vector<FindingKey> keys;
  for (const AcceptedFinding& entry : baseline.findings) {
    if (entry.key.target == target.name && is_in_range(target.version, entry.notes.versions))
      keys.push_back(entry.key);
  }
  return keys;
}

Search search_from(const ExploreOptions& options) {
  constexpr std::int64_t largest = 1'000'000'000'000'000;
  Search search{.seed = within<std::int64_t>("--seed", options.seed, 0, largest),
                .fails_allocations = options.fails_allocations};
  if (options.cases) search.cases = within<std::int64_t>("--cases", *options.cases, 1, largest);
  if (options.seconds || !options.cases)
    search.time = Seconds(within("--seconds", options.seconds.value_or(60), 0.1, 1e7));
  return search;
}

}  // namespace

ExitStatus explore_command(const ExploreOptions& options) {
  Setup setup = set_up(options.target.empty() ? Strings{} : Strings{options.target}, options.check);
  if (setup.launches.size() > 1) throw InputError("`explore` takes one target; name it");
  if (!options.check.lifecycle_files.empty())
    throw InputError("`explore` makes its own lifecycles; give --lifecycle to `run`");
  setup.settings.filters.clear();
  Search search = search_from(options);
  check_folder(options.folder);
  Publisher publisher(options.gate, options.reports, setup.config, setup.input_files);
  protect_targets(setup.settings, publisher.outputs());
  check_default_target(setup, publisher.baseline());
  search.known = [&](const TargetSummary& target) {
    return accepted_keys(publisher.baseline(), target);
  };
  search.save = [&](const Case& saved) { return save_case(options.folder, saved); };
  Run run;
  {
    ProgressDisplay display;
    setup.settings.progress = [&](auto... state) { display.show(state...); };
    try {
      run = explore_target(setup.launches.front(), setup.catalogue, setup.settings, search);
    } catch (const CannotCheck& error) {
      throw CannotCheck(text("cannot check {}: {}", setup.launches.front().spec, error.what()));
    }
  }
  run.strict = setup.strict;
  return publisher.publish(std::move(run));
}

}  // namespace lifetime
