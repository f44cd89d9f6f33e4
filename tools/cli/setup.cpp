#include "tools/cli/setup.hpp"

#include <csignal>

#include "scenarios/catalogue.hpp"
#include "tools/cli/display.hpp"
#include "tools/cli/installation.hpp"
#include "tools/cli/limits.hpp"
#include "tools/cli/locator.hpp"
#include "tools/cli/pairs.hpp"
#include "tools/cli/targets.hpp"
#include "tools/cli/under.hpp"

namespace lifetime {
namespace {

std::atomic<bool> interrupted = false;

void catch_interruptions() {
  struct sigaction action{};
  action.sa_handler = [](int) { interrupted = true; };
  action.sa_flags = SA_RESTART;
  for (const int signal : {SIGINT, SIGTERM}) sigaction(signal, &action, nullptr);
}

/// The named targets, each with its settings if the config has it; or else the config's.
std::vector<ConfiguredTarget> chosen_targets(const Strings& specs, const CheckOptions& options,
                                             const Config& config) {
  Strings named;
  for (const std::string& spec : specs) add_once(named, spec);
  if (named.empty() && !config.targets.empty()) return config.targets;
  if (named.empty()) {
    const std::string& make = options.target.make;
    named = {make.empty() ? "reference" : "python:" + split(make, ':').front()};
  }
  std::vector<ConfiguredTarget> chosen;
  for (const std::string& spec : named) {
    const auto is_meant = [&](const ConfiguredTarget& target) {
      std::error_code ignored;
      const bool is_same_file =
          is_adapter_file(spec) && std::filesystem::equivalent(target.spec, spec, ignored);
      const bool is_its_stem = !is_built_in(spec) && target.name.empty() &&
                               target.spec.ends_with(".py") && checks_name(target.spec) == spec;
      return target.name == spec || target.spec == spec || is_same_file || is_its_stem;
    };
    const std::size_t before = chosen.size();
    std::ranges::copy_if(config.targets, std::back_inserter(chosen), is_meant);
    if (chosen.size() > before) continue;
    // A case id has only the stem of its checks file.
    std::error_code ignored;
    const bool is_stem = !is_built_in(spec) && std::filesystem::exists(spec + ".py", ignored);
    chosen.push_back({is_stem ? spec + ".py" : spec});
  }
  return chosen;
}

Launch launch_of(const ConfiguredTarget& target, const CheckOptions& options,
                 const Config& config) {
  Launch launch =
      launch_for(target.spec,
                 with_defaults(with_defaults(options.target, target.options), config.check.target));
  Strings& replay = launch.replay_arguments;
  if (!target.name.empty()) {
    launch.spec = launch.name = target.name;
    // The name leads to the adapter, through the config.
    replay_without_adapter(launch);
  }
  for (const std::string& file : options.lifecycle_files)
    replay.insert(replay.end(), {"--lifecycle", file});
  if (!options.config.empty()) replay.insert(replay.end(), {"--config", options.config});
  return launch;
}

}  // namespace

Setup set_up(const Strings& targets, const CheckOptions& typed) try {
  Setup setup{.catalogue = load_catalogue(installed("scenarios")),
              .config = read_config(typed.config)};
  const CheckOptions options = with_defaults(typed, setup.config.check);
  setup.settings = settings_from(options);
  setup.settings.interrupted = &interrupted;
  setup.settings.locate = locate_with_libdw;
  setup.catalogue.is_exhaustive = options.exhaustive.value_or(false);
  setup.settings.is_deep = options.deep.value_or(false);
  setup.strict = options.strict.value_or(false);
  setup.has_default_target =
      targets.empty() && setup.config.targets.empty() && options.target.make.empty();
  // A config's patterns may be for those of its targets that are not run now.
  setup.settings.needs_every_filter = !typed.filters.empty() || targets.empty();
  setup.settings.needs_every_target = (!targets.empty() || typed.filters.empty()) && !options.pairs;
  setup.input_files = options.lifecycle_files;
  setup.input_files.insert(setup.input_files.end(), {setup.config.file, options.target.lib});
  if (setup.config.table) add_scenarios(setup.catalogue, *setup.config.table);
  for (const std::string& file : options.lifecycle_files) add_lifecycle_file(setup.catalogue, file);
  catch_interruptions();
  for (const ConfiguredTarget& target : chosen_targets(targets, options, setup.config)) {
    setup.launches.push_back(launch_of(target, options, setup.config));
    if (is_adapter_file(target.spec)) setup.input_files.push_back(target.spec);
    setup.input_files.insert(setup.input_files.end(),
                             {target.options.lib, setup.launches.back().command.front()});
  }
  if (options.pairs)
    std::ranges::move(pair_launches(setup.launches), std::back_inserter(setup.launches));
  const Tool tool = options.under.empty() ? Tool::none : parse_name<Tool>(options.under, "tool");
  for (Launch& launch : setup.launches) put_under(launch, tool);
  return setup;
} catch (const CannotCheck&) {
  // Ctrl-C also ends a compiler or an interpreter that was being asked.
  if (interrupted) throw Interrupted();
  throw;
}

void check_default_target(const Setup& setup, const Baseline& baseline) {
  const Strings described = targets_of(baseline);
  if (!setup.has_default_target || described.empty() || contains(described, "reference")) return;
  throw InputError(
      text("the baseline is for {}, and no target is named; name it, or list it in the config",
           join(described, ", ")));
}

}  // namespace lifetime
