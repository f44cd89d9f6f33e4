#include "harness/plan/plan.hpp"

#include <map>

namespace lifetime {
namespace {

using SharedLifecycle = std::shared_ptr<const Lifecycle>;

bool is_open_call(const Step& step) {
  return (step.verb == Verb::mutate || step.verb == Verb::operate) && step.call.empty();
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

/// What the target lacks for the step, whichever entries are used; empty if nothing.
std::string missing_for(const Step& step, const Abilities& target) {
  const bool offered = contains(target.verbs, step.verb);
  switch (step.verb) {
    case Verb::reimport:
    case Verb::import_blob: return target.importers.empty() ? "an import" : "";
    case Verb::export_tensor: return target.exporters.empty() ? "an export" : "";
    case Verb::make:
      return offered
                 ? ""
                 : text("a way to make a tensor{}", target.host == "python" ? " (see --make)" : "");
    case Verb::view: return offered ? "" : "views";
    case Verb::read: return offered || !target.exporters.empty() ? "" : "a way to read a tensor";
    case Verb::exit: return offered ? "" : "a host that shuts down";
    case Verb::mutate:
    case Verb::operate: {
      const bool has_call = std::ranges::any_of(target.calls, [&](const Call& call) {
        return call.verb == step.verb && (step.call.empty() || call.name == step.call);
      });
      return has_call ? "" : step.verb == Verb::mutate ? "such a mutation" : "such an operation";
    }
    default:
      return step.manner == Manner::plain || contains(target.manners, step.manner)
                 ? ""
                 : text("the manner '{}'", name_of(step.manner));
  }
}

bool supports(const Entry& entry, const Lifecycle& lifecycle, Verb verb) {
  return std::ranges::all_of(lifecycle.steps, [&](const Step& step) {
    return step.verb != verb || step.manner == Manner::plain ||
           contains(entry.manners, step.manner);
  });
}

/// A user's function is opaque: what it returns can only be dropped.
bool only_drops(const Lifecycle& lifecycle) {
  return std::ranges::all_of(lifecycle.steps, [](const Step& step) {
    return step.subject == no_holder || step.verb == Verb::drop;
  });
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
    if (importer.opaque && !only_drops(lifecycle)) return false;
    if (importer.reimporters.empty() && has_verb(lifecycle, Verb::reimport)) return false;
  }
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

class Planner {
 public:
  Planner(const Abilities& target, const Catalogue& catalogue)
      : target_(target), catalogue_(catalogue) {}

  Plan plan() {
    std::map<std::string, Strings> lacking;
    for (const Lifecycle& lifecycle : catalogue_.lifecycles) {
      if (is_pair(target_.name) ? !has_verb(lifecycle, Verb::reimport) : lifecycle.for_pairs)
        continue;
      const std::string missing = add_lifecycle(lifecycle);
      if (missing.empty()) continue;
      lacking[missing].push_back(lifecycle.name);
      plan_.lifecycles.push_back({lifecycle.name, lifecycle.since, false});
    }
    for (const auto& [missing, names] : lacking) {
      constexpr std::size_t most_named = 3;
      Strings shown(names.begin(), names.begin() + std::min<long>(std::ssize(names), most_named));
      if (names.size() > most_named) shown.push_back(text("{} more", names.size() - most_named));
      plan_.lacks.push_back(text("{}: it lacks {}", join(shown, ", "), missing));
    }
    return std::move(plan_);
  }

 private:
  /// Returns what the target lacks for it, if anything.
  std::string add_lifecycle(const Lifecycle& lifecycle) {
    for (const Step& step : lifecycle.steps) {
      if (std::string missing = missing_for(step, target_); !missing.empty()) return missing;
    }
    std::vector<SharedLifecycle> expanded;
    expand_calls(lifecycle, target_, expanded);
    bool has_entry = false;
    for (const SharedLifecycle& concrete : expanded) {
      const std::vector<Case> patterns = entries_for(concrete);
      if (patterns.empty()) continue;
      has_entry = true;
      plan_.lifecycles.push_back({concrete->name, concrete->since});
      for (const Case& pattern : patterns) add_tensors(pattern);
    }
    return has_entry ? "" : "a path that allows such steps";
  }

  std::vector<Case> entries_for(const SharedLifecycle& lifecycle) const {
    std::vector<Case> cases;
    for (int index = 0; index < std::ssize(entries_in_role(target_, role_of(*lifecycle)));
         ++index) {
      if (const auto pattern = case_on(target_, index, lifecycle)) cases.push_back(*pattern);
    }
    return cases;
  }

  void add_tensors(Case pattern) {
    const Lifecycle& lifecycle = *pattern.lifecycle;
    const auto add = [&](const Tensor& tensor) {
      pattern.tensor = &tensor;
      plan_.tasks.push_back({pattern, loop_for(lifecycle, tensor)});
    };
    if (!has_verb(lifecycle, Verb::import_blob) && target_.makes_own_choice) {
      add(made_tensor());
      return;
    }
    for (const Tensor& tensor : catalogue_.tensors) {
      const bool selected =
          lifecycle.tensors == "all" || contains(tensor.groups, lifecycle.tensors);
      if (selected && carries(pattern, tensor)) add(tensor);
    }
  }

  const Abilities& target_;
  const Catalogue& catalogue_;
  Plan plan_;
};

}  // namespace

Plan plan_cases(const Abilities& target, const Catalogue& catalogue) {
  return Planner(target, catalogue).plan();
}

LoopLength loop_for(const Lifecycle& lifecycle, const Tensor& tensor) {
  // A blob without a deleter never comes back, and starting a thread is all that a loop would see.
  if (tensor.null_deleter || has_verb(lifecycle, Verb::exit) ||
      has_manner(lifecycle, Manner::on_thread) || has_manner(lifecycle, Manner::in_cycle)) {
    return LoopLength::none;
  }
  const bool is_spared = lifecycle.loop == LoopLength::full && !contains(tensor.groups, "spread") &&
                         tensor.name != lifecycle.name;
  return is_spared ? LoopLength::screen : lifecycle.loop;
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
