// Whatever steps are accepted print as steps that mean the same, and shrink to valid ones.

#include <cstdlib>

#include "harness/model/step_parser.hpp"
#include "harness/model/tags.hpp"
#include "harness/run/explore/simplification.hpp"

extern "C" int LLVMFuzzerTestOneInput(const std::uint8_t* data, std::size_t size) {
  using namespace lifetime;
  const std::string_view input(reinterpret_cast<const char*>(data), size);
  Lifecycle lifecycle;
  try {
    lifecycle = parse_steps(split(input, '\n'));
  } catch (const StepError&) {
    return 0;
  }
  // The drops that parsing adds may take it past the limit on steps.
  if (lifecycle.steps.size() > 100) return 0;
  const Strings printed = step_texts(lifecycle);
  const Lifecycle again = parse_steps(printed);
  if (step_texts(again) != printed || tags_of(again) != tags_of(lifecycle)) std::abort();
  for (const Lifecycle& simpler : simpler_lifecycles(lifecycle)) {
    if (simpler.steps.size() > lifecycle.steps.size() && !has_verb(lifecycle, Verb::exit))
      std::abort();
  }
  return 0;
}
