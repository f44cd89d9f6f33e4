#pragma once

#include <optional>
#include <span>

#include "harness/model/tensor.hpp"

namespace lifetime {

/// Where a holder's elements lie, whichever path described them.
struct Layout {
  std::byte* first_element = nullptr;
  DType dtype;
  bool on_cpu = true;
  Extents shape;
  Extents byte_strides;
  /// Empty where the path has no such flag.
  std::optional<bool> read_only;
  /// Other memory that must stay allocated while an export lives, each with its name.
  std::vector<std::pair<const void*, std::string_view>> parts;
};

/// Empty if shape or strides cannot be read.
std::optional<Layout> layout_of(const DLTensor& descriptor);

/// Reads `count` extents that a target points to.
std::optional<Extents> peek_extents(const std::int64_t* extents, std::int64_t count);

Extents in_bytes(Extents strides, DType dtype);

/// Whether it has elements, and the harness can reach them.
bool has_cpu_elements(const Layout& layout);

/// A bounded selection of elements, in row-major order. Empty if one cannot be read.
std::optional<std::vector<std::byte>> sample_values(const Layout& layout);

/// What sample_values gives for a blob lent as `tensor`.
std::vector<std::byte> lent_values(const Tensor& tensor);

}  // namespace lifetime
