#include "harness/run/inquiry/runner.hpp"
#include "scenarios/faults/fault.hpp"
#include "tools/cli/commands.hpp"
#include "tools/cli/display.hpp"
#include "tools/cli/managed/managed_targets.hpp"
#include "tools/cli/native_libraries.hpp"
#include "tools/cli/setup.hpp"
#include "tools/cli/targets.hpp"

namespace lifetime {
namespace {

using Rows = std::vector<std::pair<std::string, std::string>>;

void print_section(Console& console, std::string_view title, const Rows& rows) {
  std::size_t width = 0;
  for (const auto& [name, about] : rows) width = std::max(width, name.size());
  console.line(title, Tone::strong);
  for (const auto& [name, about] : rows) console.line(text("  {:<{}}  {}", name, width, about));
  console.line();
}

void print_overview(Console& console, const Catalogue& catalogue) {
  Rows targets{{"reference", "the embedded, correct library"}};
  for (const std::string& name : python_targets()) targets.emplace_back(name, "runs in --python");
  for (const NativeLibrary& library : native_libraries) {
    targets.emplace_back(library.name, text("{}, through --lib or --python", library.file));
  }
  for (const ManagedRuntime& runtime : managed_runtimes) {
    targets.emplace_back(runtime.target, runtime.about);
  }
  targets.insert(targets.end(), {{"python:MODULE", "any module with from_dlpack"},
                                 {"python:MODULE:FUNCTION", "any function that takes a tensor"},
                                 {"FILE.py", "a checks file, or your own adapter"},
                                 {"FILE.so", "your own native adapter"},
                                 {"FILE.jar, FILE.dll", "your own adapter, for the JVM or .NET"}});
  Rows faults;
  for (const reference::FaultInfo& fault : reference::faults) {
    faults.emplace_back(text("reference:{}", fault.name), fault.about);
  }
  Rows rules;
  for (const RuleInfo& rule : all_rules()) rules.emplace_back(rule.id, rule.headline);
  Rows lifecycles;
  for (const Lifecycle& lifecycle : catalogue.lifecycles) {
    lifecycles.emplace_back(lifecycle.name, join(step_texts(lifecycle), "; "));
  }
  Rows tensors;
  for (const Tensor& tensor : catalogue.tensors)
    tensors.emplace_back(tensor.name, describe(tensor));

  print_section(console, "Targets", targets);
  print_section(console, "Planted faults", faults);
  print_section(console, "Rules", rules);
  print_section(console, "Lifecycles", lifecycles);
  print_section(console, "Tensors", tensors);
  console.line("`lifetime-check list TARGET` shows the ids of a target's cases.");
}

}  // namespace

ExitStatus list_command(const ListOptions& options) {
  Setup setup = set_up(options.targets, options.check);
  setup.settings.jobs = 1;
  Console console = standard_output();
  if (options.targets.empty() && options.check.filters.empty() &&
      options.check.target.make.empty()) {
    print_overview(console, setup.catalogue);
    return ExitStatus::passed;
  }
  bool found = false;
  for (const Launch& launch : setup.launches) {
    for (const std::string& id : list_cases(launch, setup.catalogue, setup.settings)) {
      console.line(id);
      found = true;
    }
  }
  if (setup.settings.is_interrupted()) return ExitStatus::interrupted;
  if (!found) throw CannotCheck("no case was selected; widen --filter");
  return ExitStatus::passed;
}

}  // namespace lifetime
