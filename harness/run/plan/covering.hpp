#pragma once

#include "harness/model/case.hpp"

namespace lifetime {

/// The tensors of these groups are planned only where a trait is lacking. Those of the second have
/// more traits each, for lifecycles that cost a process for every case.
inline constexpr const char* covering_group = "covering";
inline constexpr const char* crowded_group = "crowded";

/// What sets a tensor apart from a plain vector of floats; every lifecycle is to meet each.
Strings traits_of(const Tensor& tensor);

/// Few of the candidates that, beside `chosen`, have every trait that any of them has.
std::vector<const Tensor*> cover_traits(const std::vector<const Tensor*>& chosen,
                                        const std::vector<const Tensor*>& candidates);

}  // namespace lifetime
