#pragma once

#include "harness/hosts/managed/lent_arrays.hpp"

namespace lifetime {

/// "make-dtype" for "Tensor.make(dtype)".
std::string entry_name(const std::string& function);

/// Those that an import of arrays can be given.
enum class Shapes : std::uint8_t {
  legal,
  /// The library has promised to check them.
  negative_too,
  /// The array itself has the shape.
  of_arrays,
};

// `index` is the entry's place among the adapter's on that path, and `function` its name.

std::unique_ptr<Importer> make_array_importer(Bridge& bridge, LentArrays& arrays, int index,
                                              const std::string& function, Shapes shapes);
std::unique_ptr<Exporter> make_view_exporter(Bridge& bridge, LentArrays& arrays, int index,
                                             const std::string& function);
std::unique_ptr<Importer> make_blob_importer(Bridge& bridge, int index,
                                             const std::string& function);

}  // namespace lifetime
