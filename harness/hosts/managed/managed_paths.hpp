#pragma once

#include "harness/hosts/managed/lent_arrays.hpp"

namespace lifetime {

// `index` is the entry's place among the adapter's on that path, and `function` its name.

std::unique_ptr<Importer> make_array_importer(Bridge& bridge, LentArrays& arrays, int index,
                                              const std::string& function);
std::unique_ptr<Importer> make_blob_importer(Bridge& bridge, int index,
                                             const std::string& function);

}  // namespace lifetime
