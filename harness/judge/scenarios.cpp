#include "harness/judge/scenarios.hpp"

#include "harness/model/abilities.hpp"

namespace lifetime {

Scenarios::Scenarios(const Run& run) {
  for (const Scenario& tensor : run.tensors) tensors_[tensor.name] = &tensor;
  for (const Scenario& lifecycle : run.lifecycles) lifecycles_[lifecycle.name] = &lifecycle;
  for (const TargetSummary& target : run.targets) {
    auto& places = paths_[target.name];
    for (const PathSummary& path : target.paths) places.emplace(path.id, places.size());
  }
}

Tagged Scenarios::tagged(const CaseResult& result) const {
  Tagged tagged{
      tensors_.at(result.tensor)->tags,
      {"path " + result.path, "lifecycle " + result.lifecycle, "tensor " + result.tensor}};
  const Strings& steps = lifecycles_.at(result.lifecycle)->tags;
  tagged.tags.insert(tagged.tags.end(), steps.begin(), steps.end());
  // A check's author wants to know the variation, and not that it is refused.
  if (is_of_a_check(result.path)) {
    tagged.names = {"only " + tensors_.at(result.tensor)->description};
    return tagged;
  }
  if (contains(result.facts, Fact::refused)) tagged.tags.emplace_back("a refusal");
  if (result.path.find("versioned") != std::string::npos) {
    tagged.tags.emplace_back("a versioned path");
  } else if (result.path.find("legacy") != std::string::npos) {
    tagged.tags.emplace_back("a legacy path");
  } else {
    tagged.tags.push_back(text("the {} path", split(result.path, '.').front()));
  }
  return tagged;
}

}  // namespace lifetime
