#include "tools/cli/emit.hpp"

#include "reports/output_file.hpp"
#include "reports/phrases.hpp"
#include "tools/cli/installation.hpp"
#include "tools/cli/pairs.hpp"
#include "tools/cli/programs.hpp"

namespace lifetime {

void check_emittable(const Launch& launch) {
  if (launch.host != HostKind::python || is_pair_launch(launch) || launch.under != Tool::none) {
    throw InputError(
        "--emit needs one Python target, without --under; share the replay command instead");
  }
}

void emit_script(const Launch& launch, const Replay& replay, const std::string& file) {
  const CaseResult& result = replay.run.cases.front();
  if (result.violations.empty()) {
    throw CannotCheck(text("{} is not written, since the case shows no fault here", file));
  }
  const Violation& violation =
      *std::ranges::min_element(result.violations, {}, &Violation::severity);
  Strings command{"env"};
  command.insert(command.end(), launch.environment.begin(), launch.environment.end());
  command.insert(command.end(), {launch.command.front(), installed("python/answer.py"), "emit"});
  const auto add = [&](const char* option, const std::string& value) {
    command.push_back(text("--{}={}", option, value));
  };
  for (const std::string& word : launch.target_words) add("target", word);
  const Lifecycle& lifecycle = replay.lifecycle;
  Strings tensor_names{""};
  const auto holder = [&](int index) {
    return index == no_holder ? "" : lifecycle.holders[index].name;
  };
  for (const Step& step : lifecycle.steps) {
    add_once(tensor_names, step.tensor);
    add("step", text("{} {} {} {} {} {} {}", name_of(step.verb), name_of(step.manner),
                     holder(step.result), holder(step.subject), step.call, step.failing_allocation,
                     std::ranges::find(tensor_names, step.tensor) - tensor_names.begin()));
  }
  std::vector<Tensor> tensors;
  for (const std::string& name : tensor_names) {
    add("dtype", dtype_name(tensors.emplace_back(tensor_named(name, replay.tensor)).dtype));
  }
  add("tensors", encode(tensors));
  for (const Variation& one : replay.arguments.variations) add("variation", variation_text(one));
  add("clause", std::string(info_of(violation.detail.kind).id));
  for (const std::string& field : violation.detail.fields) add("field", field);
  add("case", result.id());
  add("importer", replay.importer);
  add("exporter", replay.exporter);
  add("rule", name_of(violation.rule));
  add("function", violation.function);
  add("detail", words_of(violation.detail));
  add("at-step", std::to_string(violation.step));
  add("in-loop", violation.in_loop ? "1" : "0");
  const ProgramResult script = run_program(command);
  if (!script.succeeded)
    throw CannotCheck(text("{} is not written: {}", file, split(trim(script.output), '\n').back()));
  replace_file(file, [&](std::ostream& stream) { stream << script.output; });
}

}  // namespace lifetime
