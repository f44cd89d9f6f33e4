#include "reports/merge.hpp"

#include "reports/json_report.hpp"
#include "tools/cli/commands.hpp"
#include "tools/cli/publishing.hpp"

namespace lifetime {

ExitStatus merge_command(const MergeOptions& options) {
  const Config config = read_config(options.config);
  Publisher publisher(options.gate, options.reports, config, options.files);
  Run run = merge_shards(read_runs(options.files));
  run.strict = options.strict.value_or(config.check.strict.value_or(run.strict));
  return publisher.publish(std::move(run));
}

}  // namespace lifetime
