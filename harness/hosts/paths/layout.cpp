#include "harness/hosts/paths/layout.hpp"

#include "harness/meters/pattern.hpp"
#include "harness/meters/safe_memory.hpp"

namespace lifetime {
namespace {

/// The byte offsets of the sampled elements: the first 32, and 32 more up to the last.
Extents sample_offsets(const Extents& shape, const Extents& byte_strides) {
  constexpr std::int64_t half = 32;
  const std::int64_t count = element_count(shape).value_or(0);
  Extents offsets;
  for (std::int64_t i = 0; i < std::min(count, 2 * half); ++i) {
    std::int64_t index = i < half || count <= 2 * half
                             ? i
                             : count - 1 - (2 * half - 1 - i) * ((count - half) / half);
    // Unsigned, since a dangling export's strides can be anything.
    std::uint64_t offset = 0;
    for (std::size_t axis = shape.size(); axis-- > 0; index /= shape[axis]) {
      offset += static_cast<std::uint64_t>(index % shape[axis]) * byte_strides[axis];
    }
    offsets.push_back(static_cast<std::int64_t>(offset));
  }
  return offsets;
}

}  // namespace

std::optional<Extents> peek_extents(const std::int64_t* extents, std::int64_t count) {
  constexpr std::int64_t highest_rank = 1024;
  if (count < 0 || count > highest_rank) return std::nullopt;
  Extents copy(count);
  if (!peek(extents, copy.data(), copy.size() * sizeof(std::int64_t))) return std::nullopt;
  return copy;
}

Extents in_bytes(Extents strides, DType dtype) {
  for (std::int64_t& stride : strides) {
    if (__builtin_mul_overflow(stride, item_size(dtype), &stride)) stride = 0;
  }
  return strides;
}

std::optional<Layout> layout_of(const DLTensor& descriptor) {
  const auto shape = peek_extents(descriptor.shape, descriptor.ndim);
  if (!shape) return std::nullopt;
  const auto strides = descriptor.strides ? peek_extents(descriptor.strides, descriptor.ndim)
                                          : compact_strides(*shape);
  if (!strides) return std::nullopt;
  const DType dtype{descriptor.dtype.code, descriptor.dtype.bits, descriptor.dtype.lanes};
  Layout layout{nullptr, dtype, descriptor.device.device_type == kDLCPU, *shape,
                in_bytes(*strides, dtype)};
  if (descriptor.data) {
    layout.first_element = static_cast<std::byte*>(descriptor.data) + descriptor.byte_offset;
  }
  if (descriptor.ndim > 0) {
    layout.parts = {{descriptor.shape, "shape"}, {descriptor.strides, "strides"}};
  }
  return layout;
}

bool has_cpu_elements(const Layout& layout) {
  return layout.on_cpu && layout.first_element && element_count(layout.shape).value_or(0) > 0;
}

std::optional<std::vector<std::byte>> sample_values(const Layout& layout) {
  std::vector<std::byte> values;
  if (!layout.on_cpu || !is_addressable(layout.dtype)) return values;
  const auto size = static_cast<std::size_t>(item_size(layout.dtype));
  PageReader reader;
  for (const std::int64_t offset : sample_offsets(layout.shape, layout.byte_strides)) {
    values.resize(values.size() + size);
    if (!layout.first_element ||
        !reader.peek(layout.first_element + offset, &values[values.size() - size], size)) {
      return std::nullopt;
    }
  }
  // A library may write true as any byte but zero.
  for (std::byte& value : layout.dtype.code == kDLBool ? std::span(values) : std::span<std::byte>{})
    value = static_cast<std::byte>(value != std::byte{});
  return values;
}

std::vector<std::byte> lent_values(const Tensor& tensor) {
  std::vector<std::byte> values;
  for (const auto offset : sample_offsets(tensor.shape, in_bytes(tensor.strides, tensor.dtype))) {
    for (std::int64_t i = 0; i < item_size(tensor.dtype); ++i)
      values.push_back(pattern_byte(tensor, offset + i));
  }
  return values;
}

}  // namespace lifetime
