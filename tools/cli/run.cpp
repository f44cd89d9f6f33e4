#include "harness/run/inquiry/runner.hpp"
#include "tools/cli/commands.hpp"
#include "tools/cli/display.hpp"
#include "tools/cli/publishing.hpp"
#include "tools/cli/setup.hpp"

namespace lifetime {
namespace {

Run check_with_progress(Setup& setup) {
  ProgressDisplay display;
  setup.settings.progress = [&](auto... state) { display.show(state...); };
  return check_targets(setup.launches, setup.catalogue, setup.settings);
}

}  // namespace

ExitStatus run_command(const RunOptions& options) {
  Setup setup = set_up(options.targets, options.check);
  if (options.gate.update && setup.settings.shard.count > 1) {
    throw InputError("a shard cannot update a baseline; give --update-baseline to `merge`");
  }
  Publisher publisher(options.gate, options.reports, setup.config, setup.input_files);
  protect_targets(setup.settings, publisher.outputs());
  check_default_target(setup, publisher.baseline());
  Run run = check_with_progress(setup);
  run.strict = setup.strict;
  run.all_targets = options.targets.empty() && !setup.config.targets.empty();
  return publisher.publish(std::move(run));
}

}  // namespace lifetime
