#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <vector>

#include "harness/model/dtype.hpp"
#include "harness/model/names.hpp"
#include "harness/model/text.hpp"

namespace lifetime {

using Extents = std::vector<std::int64_t>;

/// A named description of what is exchanged.
struct Tensor {
  std::string name;
  DType dtype;
  Extents shape;
  /// In elements, one per axis, also where the descriptor carries NULL.
  Extents strides;
  std::int64_t byte_offset = 0;
  /// How far the data pointer lies past an aligned address.
  std::int64_t misalignment = 0;
  std::int32_t device = kDLCPU;
  std::uint32_t major_version = DLPACK_MAJOR_VERSION;
  bool null_strides = false;
  bool null_data = false;
  bool null_deleter = false;
  bool read_only = false;
  /// Stands for whatever a `--make` function returns; the other fields say nothing.
  bool chosen_by_target = false;
  /// Lifecycles select their tensors by group.
  Strings groups;
  /// The catalogue revision that added it; 0 for a user's own.
  int since = 0;
  /// The tensors of one case are lent with different values, so that a mix-up shows.
  int pattern = 0;
};

/// The bytes that the elements cover, relative to the first element.
struct ByteRange {
  std::int64_t begin = 0;
  std::int64_t end = 0;
};

enum class Legality : std::uint8_t {
  legal,
  /// Allowed, but a consumer that copies or computes cannot be expected to survive it.
  extreme,
  illegal,
};

inline const Strings& names_of(Legality) {
  static const Strings names{"legal", "extreme", "illegal"};
  return names;
}

inline constexpr std::int64_t largest_blob = std::int64_t{1} << 30;
inline constexpr std::int64_t large_blob = std::int64_t{1} << 20;

Extents compact_strides(const Extents& shape);

/// Empty if an extent is negative or the product overflows.
std::optional<std::int64_t> element_count(const Extents& shape);

/// Empty if no blob can back the tensor.
std::optional<ByteRange> byte_range(const Tensor& tensor);

bool is_contiguous(const Tensor& tensor);
Legality legality(const Tensor& tensor);

/// Legal, on the CPU, and with elements that the harness can compare.
bool is_readable(const Tensor& tensor);

/// Described in full by shape and dtype, so that a target can be asked to make one.
bool is_makeable(const Tensor& tensor);

/// Reads "float32[3,224,224]" into a contiguous tensor, named "float32-3x224x224".
Tensor parse_tensor(std::string_view description);

Strings numerals(const Extents& extents);
std::string extents_text(const Extents& extents);
std::string describe(const Tensor& tensor);

}  // namespace lifetime
