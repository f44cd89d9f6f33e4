#include "harness/run/plan/plan.hpp"

#include <array>
#include <map>
#include <ranges>
#include <span>

#include "harness/run/plan/covering.hpp"

namespace lifetime {
namespace {

using SharedLifecycle = std::shared_ptr<const Lifecycle>;

bool is_open_call(const Step& step) {
  return info_of(step.verb).need == Need::call && step.call.empty();
}

/// A step that names no call stands for each of the adapter's in turn, as LIFECYCLE.CALL.
void expand_calls(const Lifecycle& lifecycle, const Abilities& target,
                  std::vector<SharedLifecycle>& expanded) {
  const auto open = std::ranges::find_if(lifecycle.steps, is_open_call);
  if (open == lifecycle.steps.end()) {
    expanded.push_back(std::make_shared<Lifecycle>(lifecycle));
    return;
  }
  for (const Call& call : target.calls) {
    if (call.verb != open->verb) continue;
    Lifecycle filled = lifecycle;
    filled.name += "." + call.name;
    filled.since = 0;
    for (Step& step : filled.steps) {
      if (is_open_call(step) && step.verb == call.verb) step.call = call.name;
    }
    expand_calls(filled, target, expanded);
  }
}

bool meets_need(const Step& step, const Abilities& target) {
  const bool offered = contains(target.verbs, step.verb);
  switch (info_of(step.verb).need) {
    case Need::nothing: break;
    case Need::importer: return !target.importers.empty();
    case Need::exporter: return !target.exporters.empty();
    case Need::offer: return offered;
    case Need::offer_or_exporter: return offered || !target.exporters.empty();
    case Need::call:
      return std::ranges::any_of(target.calls, [&](const Call& call) {
        return call.verb == step.verb && (step.call.empty() || call.name == step.call);
      });
  }
  return true;
}

/// What the target lacks for the step, whichever entries are used.
Reason missing_for(const Step& step, const Abilities& target) {
  const VerbInfo& verb = info_of(step.verb);
  if (!meets_need(step, target)) {
    const bool has_option = verb.without == Why::lacks_make && target.host == "python";
    return state(has_option ? Why::lacks_make_option : verb.without, "");
  }
  // The manners of imports and exports are each entry's own.
  const bool is_hosts = verb.need != Need::importer && verb.need != Need::exporter;
  if (!is_hosts || step.manner == Manner::plain || contains(target.manners, step.manner)) return {};
  const bool is_withheld = step.manner == Manner::on_threads && target.threads_withheld;
  return state(is_withheld ? Why::lacks_threads_option : Why::lacks_manner, name_of(step.manner));
}

bool supports(const Entry& entry, const Lifecycle& lifecycle, Verb verb) {
  return std::ranges::all_of(lifecycle.steps, [&](const Step& step) {
    return step.verb != verb || step.manner == Manner::plain ||
           contains(entry.manners, step.manner);
  });
}

/// A user's function may return anything, which is no tensor to view, export or change.
bool suits_a_function(const Lifecycle& lifecycle) {
  return std::ranges::all_of(lifecycle.steps, [](const Step& step) {
    return step.subject == no_holder ||
           contains(std::array{Verb::drop, Verb::read, Verb::call, Verb::share}, step.verb);
  });
}

bool has_its_paths(const Lifecycle& lifecycle, const Abilities& target) {
  return std::ranges::all_of(lifecycle.steps, [&](const Step& step) {
    const MannerInfo* how = find_manner(step.verb, step.manner);
    return !how || !how->is_special ||
           std::ranges::any_of(
               step.verb == Verb::import_blob ? target.importers : target.exporters,
               [&](const Entry& entry) { return contains(entry.manners, step.manner); });
  });
}

/// Whether the lifecycle is meant for such a target at all. If not, the target does not lack it.
bool is_meant_for(const Lifecycle& lifecycle, const Abilities& target) {
  if (is_pair(target.name))
    return lifecycle.since == 0 ? has_verb(lifecycle, Verb::reimport)
                                : lifecycle.audience == Audience::pairs;
  if (lifecycle.since == 0) return true;
  if (has_checks(target)) return lifecycle.audience == Audience::checks;
  if (!has_its_paths(lifecycle, target)) return false;
  // In some hosts, letting go of a tensor is all the closing that there is.
  const bool is_about_closing =
      has_manner(lifecycle, Manner::unclosed) || has_verb(lifecycle, Verb::scope);
  if (is_about_closing && !contains(target.manners, Manner::unclosed)) return false;
  return lifecycle.audience == Audience::libraries &&
         (contains(target.verbs, Verb::call) || !has_verb(lifecycle, Verb::call));
}

/// The first entry on the same path. Failing that, a legacy one, which old releases have too,
/// unless the entry itself is newer.
int partner_of(const Entry& entry, const std::vector<Entry>& candidates) {
  if (candidates.empty()) return no_entry;
  auto partner = std::ranges::find(candidates, entry.path, &Entry::path);
  if (partner == candidates.end() && !entry.path.ends_with("versioned")) {
    partner = std::ranges::find_if(
        candidates, [](const Entry& other) { return other.path.ends_with("legacy"); });
  }
  return partner == candidates.end() ? 0 : static_cast<int>(partner - candidates.begin());
}

bool fits(const Case& candidate) {
  const Lifecycle& lifecycle = *candidate.lifecycle;
  if (candidate.importer != no_entry) {
    const Entry& importer = candidate.target->importers[candidate.importer];
    if (!supports(importer, lifecycle, Verb::import_blob)) return false;
    if (importer.opaque && !suits_a_function(lifecycle)) return false;
    if (is_check(importer) && !has_verb(lifecycle, Verb::call)) return false;
    if (importer.reimporters.empty() && has_verb(lifecycle, Verb::reimport)) return false;
  }
  const bool calls = has_verb(lifecycle, Verb::call) || has_verb(lifecycle, Verb::share);
  if (calls && role_of(lifecycle) == Role::producer) return false;
  if (candidate.exporter == no_entry) return true;
  const Entry& exporter = candidate.target->exporters[candidate.exporter];
  const bool is_about_owner = has_verb(lifecycle, Verb::mutate) ||
                              has_verb(lifecycle, Verb::view) ||
                              has_verb(lifecycle, Verb::reimport);
  return supports(exporter, lifecycle, Verb::export_tensor) &&
         !(exporter.allocates && is_about_owner);
}

bool carries(const Case& pattern, const Tensor& tensor) {
  if (has_verb(*pattern.lifecycle, Verb::make) && !is_makeable(tensor)) return false;
  return !has_verb(*pattern.lifecycle, Verb::import_blob) ||
         is_offered(pattern.target->importers[pattern.importer], tensor);
}

/// A long loop is for the functions that a lifecycle adds to the import, which has one of its own.
/// So each export gets it behind one import, and the other functions behind two.
bool needs_long_loop(const Case& pattern, const std::vector<Case>& patterns) {
  const Lifecycle& lifecycle = *pattern.lifecycle;
  const bool exports = has_verb(lifecycle, Verb::export_tensor);
  const bool adds_a_function =
      exports || has_verb(lifecycle, Verb::view) || has_verb(lifecycle, Verb::operate);
  if (role_of(lifecycle) == Role::producer || !adds_a_function) return true;
  auto alike = patterns | std::views::filter([&](const Case& other) {
                 return !exports || other.exporter == pattern.exporter;
               });
  return &pattern == &alike.front() || (!exports && &pattern == &alike.back());
}

class Planner {
 public:
  Planner(const Abilities& target, const Catalogue& catalogue)
      : target_(target), catalogue_(catalogue) {}

  Plan plan() {
    for (const Lifecycle& lifecycle : catalogue_.lifecycles) {
      if (!is_meant_for(lifecycle, target_)) continue;
      const Reason missing = add_lifecycle(lifecycle);
      if (!missing) continue;
      auto known = std::ranges::find_if(plan_.lacks, [&](const Reason& other) {
        return other.kind == missing.kind && other.fields[0] == missing.fields[0];
      });
      if (known == plan_.lacks.end()) known = plan_.lacks.insert(known, missing);
      known->fields.push_back(lifecycle.name);
      plan_.lifecycles.push_back(
          {lifecycle.name, lifecycle.since, false, missing.kind == Why::lacks_threads_option});
    }
    return std::move(plan_);
  }

 private:
  /// Returns what the target lacks for it, if anything.
  Reason add_lifecycle(const Lifecycle& lifecycle) {
    for (const Step& step : lifecycle.steps) {
      if (Reason missing = missing_for(step, target_)) return missing;
    }
    std::vector<SharedLifecycle> expanded;
    expand_calls(lifecycle, target_, expanded);
    bool has_entry = false;
    for (const SharedLifecycle& concrete : expanded) {
      const std::vector<Case> patterns = entries_for(concrete);
      if (patterns.empty()) continue;
      has_entry = true;
      plan_.lifecycles.push_back({concrete->name, concrete->since});
      for (const Case& pattern : patterns) {
        const std::size_t first = plan_.tasks.size();
        is_check(pattern.entry()) ? add_arguments(pattern) : add_tensors(pattern);
        if (lifecycle.since == 0 || catalogue_.is_exhaustive || needs_long_loop(pattern, patterns))
          continue;
        for (Task& task : std::span(plan_.tasks).subspan(first))
          task.loop = std::min(task.loop, LoopLength::screen);
      }
    }
    return has_entry ? Reason{} : state(Why::lacks_path, "");
  }

  std::vector<Case> entries_for(const SharedLifecycle& lifecycle) const {
    std::vector<Case> cases;
    for (int index = 0; index < std::ssize(entries_in_role(target_, role_of(*lifecycle)));
         ++index) {
      if (const auto pattern = case_on(target_, index, lifecycle)) cases.push_back(*pattern);
    }
    return cases;
  }

  void add_arguments(Case pattern) {
    const Lifecycle& lifecycle = *pattern.lifecycle;
    const std::vector<Variation>& possible = pattern.entry().variations;
    const auto add = [&](std::shared_ptr<const Arguments> arguments) {
      pattern.arguments = std::move(arguments);
      plan_.tasks.push_back(task_for(pattern));
    };
    if (lifecycle.arguments) {
      const auto is_possible = [&](const Variation& one) { return contains(possible, one); };
      if (std::ranges::all_of(lifecycle.arguments->variations, is_possible))
        add({pattern.lifecycle, &*lifecycle.arguments});
      return;
    }
    if (lifecycle.tensors.starts_with("of ")) return;
    auto& all = arguments_[pattern.importer];
    if (!all) all = std::make_shared<std::vector<Arguments>>(arguments_to_try(possible));
    for (const Arguments& arguments : *all) {
      if (lifecycle.tensors != "one" || arguments.variations.empty()) add({all, &arguments});
    }
  }

  void add_tensors(Case pattern) {
    const Lifecycle& lifecycle = *pattern.lifecycle;
    if (lifecycle.arguments) return;
    const auto add = [&](const Tensor& tensor) {
      pattern.tensor = &tensor;
      plan_.tasks.push_back(task_for(pattern));
    };
    if (!has_verb(lifecycle, Verb::import_blob) && target_.makes_own_choice) {
      add(made_tensor());
      return;
    }
    std::vector<const Tensor*> chosen;
    std::vector<const Tensor*> candidates;
    std::vector<const Tensor*> others;
    for (const Tensor& tensor : catalogue_.tensors) {
      if (!carries(pattern, tensor)) continue;
      const bool is_crowded = contains(tensor.groups, crowded_group);
      const bool is_spare = is_crowded || contains(tensor.groups, covering_group);
      if (contains(tensor.groups, lifecycle.tensors) || (lifecycle.tensors == "all" && !is_spare)) {
        chosen.push_back(&tensor);
      } else if (lifecycle.is_covered && is_spare) {
        if (!is_crowded || has_verb(lifecycle, Verb::exit)) candidates.push_back(&tensor);
      } else if (lifecycle.is_covered && catalogue_.is_exhaustive) {
        others.push_back(&tensor);
      }
    }
    for (const Tensor* tensor : chosen) add(*tensor);
    for (const Tensor* tensor : cover_traits(chosen, candidates)) add(*tensor);
    for (const Tensor* tensor : others) {
      add(*tensor);
      plan_.tasks.back().is_extra = true;
    }
  }

  const Abilities& target_;
  const Catalogue& catalogue_;
  /// Of each check.
  std::map<int, std::shared_ptr<const std::vector<Arguments>>> arguments_;
  Plan plan_;
};

}  // namespace

Plan plan_cases(const Abilities& target, const Catalogue& catalogue) {
  return Planner(target, catalogue).plan();
}

bool can_be_looped(const Case& subject) {
  const auto rules_out_a_loop = [](const Step& step) {
    const MannerInfo* how = find_manner(step.verb, step.manner);
    return step.verb == Verb::exit || (how && how->is_never_looped);
  };
  // A blob without a deleter never comes back.
  return !(subject.tensor && subject.tensor->null_deleter) &&
         std::ranges::none_of(subject.lifecycle->steps, rules_out_a_loop);
}

LoopLength loop_for(const Case& subject) {
  if (!can_be_looped(subject)) return LoopLength::none;
  const Lifecycle& lifecycle = *subject.lifecycle;
  const bool is_plain = subject.tensor ? contains(subject.tensor->groups, "spread")
                                       : subject.arguments->variations.empty();
  const bool is_spared =
      lifecycle.loop == LoopLength::full && !is_plain && subject.input_name() != lifecycle.name;
  return is_spared ? LoopLength::screen : lifecycle.loop;
}

Task task_for(const Case& subject) {
  const Lifecycle& lifecycle = *subject.lifecycle;
  const LoopLength loop = loop_for(subject);
  // Only the heap counter can make an allocation fail.
  const bool has_snapshot =
      subject.target->has_snapshots && loop != LoopLength::none && !subject.may_corrupt() &&
      !has_manner(lifecycle, Manner::on_threads) &&
      std::ranges::none_of(lifecycle.steps, std::identity{}, &Step::failing_allocation);
  return {subject, loop, has_snapshot ? Snapshot::too : Snapshot::none};
}

const std::vector<Entry>& entries_in_role(const Abilities& target, Role role) {
  return role == Role::consumer ? target.importers : target.exporters;
}

std::optional<Case> case_on(const Abilities& target, int entry, const SharedLifecycle& lifecycle) {
  Case pattern{&target, no_entry, no_entry, lifecycle};
  const bool reimports = has_verb(*lifecycle, Verb::reimport);
  if (role_of(*lifecycle) == Role::consumer) {
    pattern.importer = entry;
    pattern.exporter = partner_of(target.importers[entry], target.exporters);
  } else {
    pattern.exporter = entry;
    if (reimports || has_verb(*lifecycle, Verb::import_blob)) {
      pattern.importer = partner_of(target.exporters[entry], target.importers);
    }
    // Every exporter would run the same steps.
    const bool is_alike =
        !has_verb(*lifecycle, Verb::export_tensor) && (!reimports || is_pair(target.name));
    if (entry > 0 && is_alike) return std::nullopt;
  }
  return fits(pattern) ? std::optional(pattern) : std::nullopt;
}

bool is_offered(const Entry& importer, const Tensor& tensor) {
  // A user's function computes, and has promised nothing about odd descriptors.
  return contains(importer.carries, tensor.name) &&
         (!importer.opaque || legality(tensor) == Legality::legal);
}

const Tensor& made_tensor() {
  static const Tensor tensor{
      .name = "made", .shape = {4}, .strides = {1}, .chosen_by_target = true, .groups = {"spread"}};
  return tensor;
}

}  // namespace lifetime
