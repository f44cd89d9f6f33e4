#include "harness/run/plan/covering.hpp"

namespace lifetime {
namespace {

/// It is contiguous all the same, so libraries put other strides in place of its own.
bool has_odd_unit_stride(const Tensor& tensor) {
  return element_count(tensor.shape) != 0 && is_contiguous(tensor) &&
         tensor.strides != compact_strides(tensor.shape);
}

bool is_column_major(Tensor tensor) {
  const bool is_row_major = is_contiguous(tensor);
  std::ranges::reverse(tensor.shape);
  std::ranges::reverse(tensor.strides);
  return !is_row_major && is_contiguous(tensor);
}

}  // namespace

Strings traits_of(const Tensor& tensor) {
  if (legality(tensor) != Legality::legal) return {};
  const bool is_empty = element_count(tensor.shape) == 0;
  const std::uint8_t code = tensor.dtype.code;
  Strings traits;
  for (const auto& [applies, trait] :
       {std::pair(is_empty, "empty"),
        {is_empty && tensor.null_data, "NULL data"},
        {contains(tensor.shape, 1), "an axis of size 1"},
        {has_odd_unit_stride(tensor), "an odd stride on such an axis"},
        {is_column_major(tensor), "column-major"},
        {!is_contiguous(tensor), "odd strides"},
        {tensor.byte_offset != 0, "an offset"},
        {tensor.read_only, "read-only"},
        {code == kDLBool, "bool"},
        {code == kDLInt || code == kDLUInt, "integer"},
        {code == kDLComplex, "complex"},
        {tensor.shape.empty(), "rank 0"},
        {tensor.shape.size() > 5, "a high rank"}}) {
    if (applies) traits.emplace_back(trait);
  }
  return traits;
}

std::vector<const Tensor*> cover_traits(const std::vector<const Tensor*>& chosen,
                                        const std::vector<const Tensor*>& candidates) {
  Strings met;
  const auto meet = [&](const Tensor* tensor) {
    std::ranges::copy(traits_of(*tensor), std::back_inserter(met));
  };
  const auto gain = [&](const Tensor* tensor) {
    return std::ranges::count_if(traits_of(*tensor),
                                 [&](const std::string& trait) { return !contains(met, trait); });
  };
  std::ranges::for_each(chosen, meet);
  std::vector<const Tensor*> added;
  while (true) {
    // Of equals the first, which is the plainest.
    const auto best = std::ranges::max_element(candidates, {}, gain);
    if (best == candidates.end() || gain(*best) == 0) return added;
    meet(added.emplace_back(*best));
  }
}

}  // namespace lifetime
