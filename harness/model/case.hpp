#pragma once

#include <memory>

#include "harness/model/abilities.hpp"
#include "harness/model/tensor.hpp"

namespace lifetime {

inline constexpr int no_entry = -1;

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

  std::string id() const {
    return text("{}/{}/{}/{}", target->name, id_of(entry()), lifecycle->name, tensor->name);
  }
};

/// The tensors and lifecycles that a run crosses.
struct Catalogue {
  int revision = 0;
  std::vector<Tensor> tensors;
  std::vector<Lifecycle> lifecycles;
};

}  // namespace lifetime
