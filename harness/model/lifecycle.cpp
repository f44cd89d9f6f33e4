#include "harness/model/lifecycle.hpp"

namespace lifetime {

const Strings& names_of(Role) {
  static const Strings names{"consumer", "producer"};
  return names;
}

const Strings& names_of(LoopLength) {
  static const Strings names{"none", "screen", "full", "soak", "confirming"};
  return names;
}

Role role_of(const Lifecycle& lifecycle) {
  const auto first =
      std::ranges::find_if(lifecycle.steps, [](const Step& s) { return s.result != no_holder; });
  return first != lifecycle.steps.end() && first->verb == Verb::make ? Role::producer
                                                                     : Role::consumer;
}

bool has_verb(const Lifecycle& lifecycle, Verb verb) {
  return std::ranges::count(lifecycle.steps, verb, &Step::verb) > 0;
}

bool has_manner(const Lifecycle& lifecycle, Manner manner) {
  return std::ranges::count(lifecycle.steps, manner, &Step::manner) > 0;
}

Tensor tensor_named(const std::string& name, const Tensor& own) {
  if (name.empty() || name == example) return own;
  if (name != other_shape) return parse_tensor(name);
  // It is small, and needs as much room for its shape, so that it fits where the other was kept.
  Extents shape(std::max<std::size_t>(own.shape.size(), 1), 1);
  shape.back() = !own.shape.empty() && own.shape.back() == 3 ? 5 : 3;
  return {.dtype = own.dtype, .shape = shape, .strides = compact_strides(shape)};
}

std::string step_text(const Lifecycle& lifecycle, const Step& step) {
  Strings words;
  if (step.result != no_holder) words = {lifecycle.holders[step.result].name, "="};
  words.push_back(name_of(step.verb));
  if (step.subject != no_holder) words.push_back(lifecycle.holders[step.subject].name);
  if (!step.tensor.empty()) words.push_back(step.tensor);
  if (step.manner != Manner::plain) words.push_back(name_of(step.manner));
  if (!step.call.empty()) words.push_back(step.call);
  if (step.failing_allocation > 0) words.push_back(text("fail-{}", step.failing_allocation));
  return join(words, " ");
}

Strings step_texts(const Lifecycle& lifecycle) {
  Strings texts;
  for (const Step& step : lifecycle.steps) texts.push_back(step_text(lifecycle, step));
  return texts;
}

}  // namespace lifetime
