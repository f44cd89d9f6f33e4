#include "harness/run/explore/simplification.hpp"

#include <map>
#include <set>

#include "harness/model/step_parser.hpp"
#include "harness/run/inquiry/summary.hpp"

namespace lifetime {
namespace {

using Steps = std::vector<Step>;

/// Without the holder and all that was made from it.
Steps without_holder(Steps steps, int holder) {
  std::set<int> gone{holder};
  std::erase_if(steps, [&](const Step& step) {
    if (gone.contains(step.subject) && step.result != no_holder) gone.insert(step.result);
    return gone.contains(step.subject) || gone.contains(step.result);
  });
  return steps;
}

/// With the holder's parent in its place, dropped where the later of the two was.
Steps bypassing(Steps steps, const Step& maker) {
  std::erase_if(steps, [&](const Step& step) { return step.result == maker.result; });
  for (Step& step : steps) {
    if (step.subject == maker.result) step.subject = maker.subject;
  }
  const auto first_drop = std::ranges::find_if(steps, [&](const Step& step) {
    return step.verb == Verb::drop && step.subject == maker.subject;
  });
  if (first_drop != steps.end()) steps.erase(first_drop);
  return steps;
}

std::vector<Steps> changes_to(const Steps& steps) {
  std::vector<Steps> changes;
  for (std::size_t index = 0; index < steps.size(); ++index) {
    const Step& step = steps[index];
    const auto changed = [&]() -> Step& { return changes.emplace_back(steps)[index]; };
    if (step.result != no_holder) changes.push_back(without_holder(steps, step.result));
    if (step.result != no_holder && step.subject != no_holder)
      changes.push_back(bypassing(steps, step));
    if (step.verb == Verb::repeat) {
      std::erase_if(changes.emplace_back(steps), [](const Step& other) {
        return other.verb == Verb::repeat || other.verb == Verb::end;
      });
    } else if (step.result == no_holder && step.verb != Verb::drop) {
      Steps& shorter = changes.emplace_back(steps);
      shorter.erase(shorter.begin() + static_cast<std::ptrdiff_t>(index));
    }
    if (step.verb == Verb::drop) {
      // The order of drops then matters only where the fault needs it.
      const auto place = changes.emplace_back(steps).begin() + static_cast<std::ptrdiff_t>(index);
      std::rotate(place, place + 1, changes.back().end());
    }
    if (step.manner != Manner::plain) changed().manner = Manner::plain;
    if (!step.tensor.empty()) changed().tensor.clear();
    if (step.failing_allocation > 0) changed().failing_allocation = 0;
    if (step.verb != Verb::reimport) continue;
    changed().verb = Verb::view;
    changed().verb = Verb::export_tensor;
  }
  return changes;
}

/// The plain vector of four is the simplest of all, so that findings look alike.
std::int64_t weight_of(const Tensor& tensor) {
  const Scenario scenario = scenario_of(tensor);
  if (scenario.tags.empty() && tensor.shape == Extents{4}) return 0;
  std::int64_t size = tensor.byte_offset;
  for (const Extents* numbers : {&tensor.shape, &tensor.strides}) {
    for (const std::int64_t number : *numbers) size += std::abs(number);
  }
  return scenario.weight * 1'000'000 + size;
}

std::vector<Tensor> changes_to(const Tensor& tensor) {
  std::vector<Tensor> changes{parse_tensor("float32[4]"), parse_tensor("float32[2,3]")};
  const bool is_compact = tensor.strides == compact_strides(tensor.shape);
  const auto changed = [&]() -> Tensor& { return changes.emplace_back(tensor); };
  changed().dtype = {};
  changed().byte_offset = 0;
  changed().misalignment = 0;
  changed().strides = compact_strides(tensor.shape);
  for (const auto flag :
       {&Tensor::null_strides, &Tensor::null_data, &Tensor::null_deleter, &Tensor::read_only}) {
    changed().*flag = false;
  }
  for (std::ptrdiff_t axis = 0; axis < std::ssize(tensor.shape); ++axis) {
    Tensor& fewer = changed();
    fewer.shape.erase(fewer.shape.begin() + axis);
    fewer.strides.erase(fewer.strides.begin() + axis);
    if (is_compact) fewer.strides = compact_strides(fewer.shape);
    for (const std::int64_t extent : {std::int64_t{2}, tensor.shape[axis] / 2 + 1}) {
      Tensor& smaller = changed();
      smaller.shape[axis] = extent;
      if (is_compact) smaller.strides = compact_strides(smaller.shape);
    }
    if (is_compact) continue;
    for (const std::int64_t stride : {1, -1, 2}) changed().strides[axis] = stride;
  }
  return changes;
}

}  // namespace

std::vector<Lifecycle> simpler_lifecycles(const Lifecycle& lifecycle) {
  const auto weight = [](const Lifecycle& candidate) { return scenario_of(candidate).weight; };
  std::vector<Lifecycle> simpler;
  for (Steps& steps : changes_to(lifecycle.steps)) {
    try {
      Lifecycle candidate =
          parse_steps(step_texts({.steps = std::move(steps), .holders = lifecycle.holders}));
      candidate.name = lifecycle.name;
      if (!candidate.holders.empty() && weight(candidate) < weight(lifecycle))
        simpler.push_back(std::move(candidate));
    } catch (const StepError&) {
      // Not every change leaves valid steps.
      continue;
    }
  }
  std::ranges::stable_sort(simpler, {}, weight);
  return simpler;
}

std::vector<Tensor> simpler_tensors(const Tensor& tensor) {
  std::vector<Tensor> simpler =
      tensor.chosen_by_target ? std::vector<Tensor>{} : changes_to(tensor);
  std::erase_if(simpler, [&](const Tensor& candidate) {
    return legality(candidate) != Legality::legal || weight_of(candidate) >= weight_of(tensor);
  });
  std::ranges::stable_sort(simpler, {}, weight_of);
  return simpler;
}

Lifecycle with_tidy_names(Lifecycle lifecycle) {
  std::map<char, int> counts;
  for (const Step& step : lifecycle.steps) {
    if (step.result == no_holder) continue;
    const char letter = info_of(step.verb).holder_letter;
    const int number = ++counts[letter];
    lifecycle.holders[step.result].name =
        number == 1 ? std::string(1, letter) : text("{}{}", letter, number);
  }
  return lifecycle;
}

}  // namespace lifetime
