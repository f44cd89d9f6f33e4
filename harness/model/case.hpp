#pragma once

#include <memory>

#include "harness/model/abilities.hpp"
#include "harness/model/tensor.hpp"

namespace lifetime {

/// Target × path × lifecycle × input.
struct Case {
  const Abilities* target = nullptr;
  int importer = no_entry;
  int exporter = no_entry;
  std::shared_ptr<const Lifecycle> lifecycle;
  /// The input is one of these: an exchange lends a tensor, and a check is called with arguments.
  const Tensor* tensor = nullptr;
  std::shared_ptr<const Arguments> arguments;

  /// Calls `use` with the one that it has.
  auto with_input(const auto& use) const { return tensor ? use(*tensor) : use(*arguments); }
  const std::string& input_name() const { return tensor ? tensor->name : arguments->name; }
  std::string describe_input() const { return tensor ? describe(*tensor) : describe(*arguments); }
  Legality input_legality() const { return tensor ? legality(*tensor) : Legality::legal; }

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
    return tensor && (legality(*tensor) == Legality::illegal || !element_count(tensor->shape));
  }

  std::string id() const {
    return text("{}/{}/{}/{}", target->name, id_of(entry()), lifecycle->name, input_name());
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
