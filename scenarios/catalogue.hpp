#pragma once

#include "harness/model/case.hpp"
#include "scenarios/toml_table.hpp"

namespace lifetime {

/// The built-in tensors and lifecycles, from the folder that holds their files.
Catalogue load_catalogue(const std::filesystem::path& folder);

/// Adds a user's own, from the file's tables [tensors.NAME] and [lifecycles.NAME].
void add_scenarios(Catalogue& catalogue, const TomlTable& file);

/// Adds the lifecycle that a file holds at its top level, named after the file.
void add_lifecycle_file(Catalogue& catalogue, const std::filesystem::path& file);

/// Tensors written as DTYPE[EXTENTS], which meet every lifecycle but the soak.
std::vector<Tensor> users_tensors(const Strings& descriptions);

}  // namespace lifetime
