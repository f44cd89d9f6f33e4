#include "harness/run/inquiry/summary.hpp"

#include "harness/model/tags.hpp"

namespace lifetime {

Scenario scenario_of(const Arguments& arguments) {
  std::int64_t weight = 0;
  for (const Variation& variation : arguments.variations)
    weight += 1000 + static_cast<int>(variation.change);
  return {arguments.name, describe(arguments), tags_of(arguments), weight};
}

Scenario scenario_of_input(const Case& subject) {
  return subject.with_input([](const auto& input) { return scenario_of(input); });
}

Scenario scenario_of(const Tensor& tensor) {
  const Strings tags = tags_of(tensor);
  const std::int64_t elements = element_count(tensor.shape).value_or(INT64_MAX);
  return {tensor.name, describe(tensor), tags,
          std::ssize(tags) * 1'000'000 + std::ssize(tensor.shape) * 1000 +
              std::min<std::int64_t>(elements, 999),
          tensor.since};
}

Scenario scenario_of(const Lifecycle& lifecycle) {
  const Strings tags = tags_of(lifecycle);
  std::int64_t effort = 0;
  // A thread, an exception or a shutdown is harder to reproduce than a few more steps.
  for (const Step& step : lifecycle.steps) {
    effort += step.manner != Manner::plain ? 3 : info_of(step.verb).effort;
    if (!step.tensor.empty()) ++effort;
    // Most results cannot be called, so a second set of arguments is what makes a case long.
    if (step.verb == Verb::import_blob && has_verb(lifecycle, Verb::call)) effort += 4;
    if (step.failing_allocation > 0) effort += 3;
  }
  return {lifecycle.name, lifecycle.about, tags,
          effort * 1000 + std::ssize(tags) * 10 + (lifecycle.loop == LoopLength::soak ? 1 : 0),
          lifecycle.since};
}

TargetSummary summary_of(const Launch& launch, const Abilities& abilities, const Pool& pool,
                         const std::vector<Reason>& missed_faults) {
  TargetSummary summary{abilities.name.empty() ? launch.spec : abilities.name, abilities.version,
                        abilities.host, abilities.host_version, launch.replay_arguments};
  for (const std::vector<Entry>* entries : {&abilities.importers, &abilities.exporters}) {
    for (const Entry& entry : *entries) {
      auto path = std::ranges::find(summary.paths, id_of(entry), &PathSummary::id);
      if (path == summary.paths.end())
        path = summary.paths.insert(path, {id_of(entry), entry.label});
      (entries == &abilities.importers ? path->imports : path->exports) = true;
    }
  }
  for (const std::string& name : names_of(Meter{})) {
    const auto off = pool.meters_off().find(parse_name<Meter>(name, "meter"));
    const bool is_on = off == pool.meters_off().end();
    summary.meters.push_back({name, is_on, is_on ? Reason{} : off->second,
                              !is_on && off->second.kind == Why::runtime_sizes_its_heap});
  }
  summary.blind_spots = pool.blind_spots();
  summary.blind_spots.insert(summary.blind_spots.end(), missed_faults.begin(), missed_faults.end());
  if (launch.under != Tool::none && std::ranges::any_of(abilities.importers, &Entry::opaque))
    summary.blind_spots.push_back(state(Why::no_snapshot, "a tool has the heap to itself"));
  summary.functions = abilities.functions;
  summary.lacks = abilities.lacks;
  summary.replaced_tensors = !launch.tensors.empty();
  if (launch.under != Tool::none) summary.under = launch.under;
  return summary;
}

Run empty_run(const Catalogue& catalogue, const Settings& settings) {
  return {.tool_version = LIFETIME_CHECK_VERSION,
          .catalogue_revision = catalogue.revision,
          .iterations = settings.limits.iterations,
          .filters = settings.filters,
          .shard = settings.shard,
          .exhaustive = catalogue.is_exhaustive};
}

}  // namespace lifetime
