#include "harness/model/lifecycle.hpp"

namespace lifetime {

const Strings& names_of(Verb) {
  static const Strings names{"import",  "make",    "view",   "export", "read", "drop",    "mutate",
                             "operate", "collect", "repeat", "end",    "exit", "reimport"};
  return names;
}

const Strings& names_of(Manner) {
  static const Strings names{"plain",          "copy",           "twice",      "old-producer",
                             "unconsumed",     "other-device",   "bad-stream", "old-version",
                             "future-version", "with-exception", "on-thread",  "in-cycle",
                             "on-threads"};
  return names;
}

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

std::string step_text(const Lifecycle& lifecycle, const Step& step) {
  Strings words;
  if (step.result != no_holder) words = {lifecycle.holders[step.result].name, "="};
  words.push_back(name_of(step.verb));
  if (step.subject != no_holder) words.push_back(lifecycle.holders[step.subject].name);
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
