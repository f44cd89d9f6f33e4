#include "harness/judge/closing.hpp"

#include <set>
#include <span>

namespace lifetime {
namespace {

/// The holders that the steps have closed, by a drop or by leaving the scope that they were made
/// in.
std::set<int> closed_by(std::span<const Step> steps) {
  std::set<int> closed;
  std::vector<std::vector<int>> scopes;
  for (const Step& step : steps) {
    if (step.result != no_holder && !scopes.empty()) scopes.back().push_back(step.result);
    if (step.verb == Verb::scope) scopes.emplace_back();
    if (step.verb == Verb::leave) {
      closed.insert(scopes.back().begin(), scopes.back().end());
      scopes.pop_back();
    }
    const bool only_lets_go = step.manner == Manner::unclosed || step.manner == Manner::to_scope;
    if (step.verb == Verb::drop && !only_lets_go) closed.insert(step.subject);
  }
  return closed;
}

}  // namespace

ViolationDetail as_documented(const Case& judged, ViolationDetail detail, int step) {
  if (info_of(detail.kind).rule != Rule::dangling_export || judged.exporter == no_entry ||
      !judged.target->exporters[judged.exporter].ends_with_tensor) {
    return detail;
  }
  const Lifecycle& lifecycle = *judged.lifecycle;
  const std::span so_far = std::span(lifecycle.steps).first(step + 1);
  const std::string& name = detail.fields.at(0);
  // A name may be used again once its holder is dropped.
  const auto maker = std::ranges::find_if(so_far.rbegin(), so_far.rend(), [&](const Step& earlier) {
    return earlier.result != no_holder && lifecycle.holders[earlier.result].name == name;
  });
  const std::set<int> closed = closed_by(so_far);
  const bool has_ended =
      maker != so_far.rend() && (closed.contains(maker->subject) || closed.contains(maker->result));
  return has_ended ? state(Clause::export_outlives_close, name) : detail;
}

}  // namespace lifetime
