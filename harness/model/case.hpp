#pragma once

#include <memory>

#include "harness/model/abilities.hpp"
#include "harness/model/tensor.hpp"

namespace lifetime {

/// Target × path × lifecycle × tensor.
struct Case {
  const Abilities* target = nullptr;
  int importer = no_entry;
  int exporter = no_entry;
  std::shared_ptr<const Lifecycle> lifecycle;
  const Tensor* tensor = nullptr;

  /// The entry that the case is named after.
  const Entry& entry() const {
    return role_of(*lifecycle) == Role::consumer && importer != no_entry
               ? target->importers.at(importer)
               : target->exporters.at(exporter);
  }

  /// The target has promised nothing here, so the case may corrupt its process and live on.
  bool may_corrupt() const {
    const auto is_hazard = [&](const Step& step) {
      return std::ranges::any_of(
          target->calls, [&](const Call& call) { return call.hazard && call.name == step.call; });
    };
    return has_illegal_input() || std::ranges::any_of(lifecycle->steps, is_hazard);
  }

  bool has_illegal_input() const {
    return legality(*tensor) == Legality::illegal || !element_count(tensor->shape);
  }

  std::string id() const {
    return text("{}/{}/{}/{}", target->name, id_of(entry()), lifecycle->name, tensor->name);
  }
};

/// The tensors and lifecycles that a run crosses.
struct Catalogue {
  int revision = 0;
  std::vector<Tensor> tensors;
  std::vector<Lifecycle> lifecycles;
  /// Cross them in full.
  bool is_exhaustive = false;
};

}  // namespace lifetime
