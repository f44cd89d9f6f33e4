#include "tools/cli/commands.hpp"
#include "tools/cli/display.hpp"

namespace lifetime {

ExitStatus explain_command(const std::string& rule) {
  Console console = standard_output();
  for (const RuleInfo& info :
       rule.empty() ? all_rules() : std::span(&info_of(parse_name<Rule>(rule, "rule")), 1)) {
    console.put(info.id, Tone::strong).line(text(": the target {}", info.headline));
    console.labelled("broken", Console::wrap(info.broken_when));
    console.labelled("seen by", Console::wrap(info.seen_by));
    console.labelled("mend", Console::wrap(info.mend));
    if (rule.empty()) console.line();
  }
  return ExitStatus::passed;
}

}  // namespace lifetime
