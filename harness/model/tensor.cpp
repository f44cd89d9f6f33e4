#include "harness/model/tensor.hpp"

#include <charconv>

#include "harness/model/errors.hpp"

namespace lifetime {
namespace {

bool has_negative(const Extents& extents) {
  return std::ranges::any_of(extents, [](std::int64_t extent) { return extent < 0; });
}

}  // namespace

Extents compact_strides(const Extents& shape) {
  Extents strides(shape.size());
  std::int64_t stride = 1;
  for (std::size_t axis = shape.size(); axis-- > 0;) {
    strides[axis] = stride;
    if (__builtin_mul_overflow(stride, std::max<std::int64_t>(shape[axis], 1), &stride)) {
      stride = INT64_MAX;
    }
  }
  return strides;
}

std::optional<std::int64_t> element_count(const Extents& shape) {
  if (has_negative(shape)) return std::nullopt;
  if (contains(shape, 0)) return 0;
  std::int64_t count = 1;
  for (const std::int64_t extent : shape) {
    if (__builtin_mul_overflow(count, extent, &count)) return std::nullopt;
  }
  return count;
}

std::optional<ByteRange> byte_range(const Tensor& tensor) {
  if (has_negative(tensor.shape)) return std::nullopt;
  if (contains(tensor.shape, 0)) return ByteRange{};
  ByteRange range{0, item_size(tensor.dtype)};
  for (std::size_t axis = 0; axis < tensor.shape.size(); ++axis) {
    std::int64_t reach = 0;
    if (__builtin_mul_overflow(tensor.shape[axis] - 1, tensor.strides[axis], &reach) ||
        __builtin_mul_overflow(reach, item_size(tensor.dtype), &reach) || reach > largest_blob ||
        reach < -largest_blob) {
      return std::nullopt;
    }
    (reach < 0 ? range.begin : range.end) += reach;
  }
  return range.end - range.begin <= largest_blob ? std::optional(range) : std::nullopt;
}

bool is_contiguous(const Tensor& tensor) {
  if (contains(tensor.shape, 0)) return true;
  const Extents compact = compact_strides(tensor.shape);
  for (std::size_t axis = 0; axis < compact.size(); ++axis) {
    if (tensor.shape[axis] != 1 && tensor.strides[axis] != compact[axis]) return false;
  }
  return true;
}

Legality legality(const Tensor& tensor) {
  const auto count = element_count(tensor.shape);
  const bool known_device = tensor.device >= kDLCPU && tensor.device <= kDLTrn;
  if (!byte_range(tensor) || !is_known(tensor.dtype) || !known_device ||
      (tensor.null_data && count != 0)) {
    return Legality::illegal;
  }
  // The data of a tensor that claims another device is host memory all the same.
  const bool extreme = !count || *count > largest_blob || tensor.device != kDLCPU ||
                       tensor.misalignment % item_size(tensor.dtype) != 0;
  return extreme ? Legality::extreme : Legality::legal;
}

bool is_readable(const Tensor& tensor) {
  return legality(tensor) != Legality::illegal && tensor.device == kDLCPU &&
         element_count(tensor.shape) && is_addressable(tensor.dtype) &&
         tensor.major_version == DLPACK_MAJOR_VERSION;
}

bool is_makeable(const Tensor& tensor) {
  return legality(tensor) == Legality::legal && tensor.strides == compact_strides(tensor.shape) &&
         tensor.byte_offset == 0 && tensor.misalignment == 0 && tensor.dtype.lanes == 1 &&
         tensor.major_version == DLPACK_MAJOR_VERSION && !tensor.null_strides &&
         !tensor.null_data && !tensor.null_deleter && !tensor.read_only;
}

Tensor parse_tensor(std::string_view description) {
  const auto malformed = [&] {
    return InputError(text("'{}' is not a tensor; write DTYPE[EXTENTS], as in 'float32[3,224,224]'",
                           description));
  };
  const std::string_view whole = trim(description);
  const std::size_t open = whole.find('[');
  if (open == std::string_view::npos || !whole.ends_with(']')) throw malformed();
  Tensor tensor;
  tensor.dtype = parse_dtype(trim(whole.substr(0, open)));
  const std::string_view extents = trim(whole.substr(open + 1, whole.size() - open - 2));
  for (const std::string& part : extents.empty() ? Strings{} : split(extents, ',')) {
    const std::string_view digits = trim(part);
    const auto [end, error] =
        std::from_chars(digits.begin(), digits.end(), tensor.shape.emplace_back());
    if (error != std::errc{} || end != digits.end()) throw malformed();
  }
  constexpr std::size_t highest_rank = 256;
  if (tensor.shape.size() > highest_rank) {
    throw InputError(text("a tensor may have {} axes at most", highest_rank));
  }
  tensor.strides = compact_strides(tensor.shape);
  tensor.name = text("{}-{}", dtype_name(tensor.dtype),
                     tensor.shape.empty() ? "scalar" : join(numerals(tensor.shape), "x"));
  return tensor;
}

Strings numerals(const Extents& extents) {
  Strings parts;
  for (const std::int64_t extent : extents) parts.push_back(std::to_string(extent));
  return parts;
}

std::string extents_text(const Extents& extents) {
  constexpr std::size_t longest_shown = 8;
  if (extents.size() > longest_shown) return text("[{} axes]", extents.size());
  return text("[{}]", join(numerals(extents), ","));
}

std::string describe(const Tensor& tensor) {
  if (tensor.chosen_by_target) return "the array from --make";
  Strings parts{dtype_name(tensor.dtype) + extents_text(tensor.shape)};
  const auto add = [&](bool applies, const std::string& part) {
    if (applies) parts.push_back(part);
  };
  add(tensor.strides != compact_strides(tensor.shape), "strides " + extents_text(tensor.strides));
  add(tensor.null_strides, "NULL strides");
  add(tensor.null_data, "NULL data");
  add(tensor.null_deleter, "NULL deleter");
  add(tensor.read_only, "read-only");
  add(tensor.byte_offset != 0, text("byte offset {}", tensor.byte_offset));
  add(tensor.misalignment != 0, text("misaligned by {}", tensor.misalignment));
  add(tensor.device != kDLCPU, text("device type {}", tensor.device));
  add(tensor.major_version != DLPACK_MAJOR_VERSION, text("version {}.0", tensor.major_version));
  return join(parts, ", ");
}

}  // namespace lifetime
