#include "reports/program_summary.hpp"

#include <map>

#include "reports/phrases.hpp"
#include "reports/terminal.hpp"
#include "reports/wording.hpp"

namespace lifetime {
namespace {

/// "RSS from 80 MiB to 95 MiB, heap from ...", for the second half of its time.
std::string levels_text(const CaseResult& process) {
  Strings parts;
  for (const Curve& curve : process.curves) {
    const auto middle = std::ranges::lower_bound(
        curve.milliseconds, (curve.milliseconds.front() + curve.milliseconds.back()) / 2);
    parts.push_back(
        text("{} from {} to {}", curve.name,
             byte_size(static_cast<double>(curve.values[middle - curve.milliseconds.begin()])),
             byte_size(static_cast<double>(curve.values.back()))));
  }
  return text("{}, in its second half: {}", process.test, join(parts, ", "));
}

}  // namespace

void print_program_summary(Console& console, const Run& run, bool is_verbose) {
  console.line();
  for (const FindingGroup& group : groups_of(run)) print_finding(console, run, group);
  if (const std::string advice = advice_on_lines(run); !advice.empty()) console.line(advice);
  const TargetSummary& target = run.targets.front();
  console.line(text("{} after {:.1f} s; {} watched", ending_text(*program_of(run)), run.seconds,
                    processes_text(std::ssize(run.cases))));
  bool is_first = true;
  std::map<std::string, Strings> by_reason;
  for (const CaseResult& process : run.cases) {
    if (!process.curves.empty() && (std::exchange(is_first, false) || is_verbose))
      console.line(levels_text(process));
    for (const std::string& why : lines_of(process.unchecked))
      by_reason[why].push_back(process.test);
  }
  if (is_verbose && program_of(run)->lost_once > 0)
    console.line(text("{} were lost once, which is no growth",
                      byte_size(static_cast<double>(program_of(run)->lost_once))));
  for (const std::string& line : lines_of(target.blind_spots)) console.line("not checked: " + line);
  for (const auto& [reason, processes] : by_reason)
    console.line(text("not checked in {}: {}", some_of(processes, is_verbose), reason));
}

}  // namespace lifetime
