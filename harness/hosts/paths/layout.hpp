#pragma once

#include <optional>
#include <span>

#include "harness/model/tensor.hpp"

namespace lifetime {

/// Memory beside its elements that must stay as it is while an export lives.
struct Part {
  const void* address = nullptr;
  std::string name;
  /// Its first bytes, where they are compared; empty if they cannot be read.
  std::optional<std::string> contents = "";
};

/// Where a holder's elements lie, whichever path described them.
struct Layout {
  std::byte* first_element = nullptr;
  DType dtype;
  bool on_cpu = true;
  Extents shape;
  Extents byte_strides;
  /// Empty where the path has no such flag.
  std::optional<bool> read_only;
  std::optional<bool> is_copy;
  /// It declares a version that needs strides, and has none.
  bool lacks_strides = false;
  /// If not, the elements are only some of what it holds.
  bool shows_values = true;
  std::string data_name = "data";
  std::vector<Part> parts;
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
