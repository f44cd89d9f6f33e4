#pragma once

#include "harness/model/case.hpp"

// Each gives what is one change simpler, simplest first, so that repeating it comes to an end.

namespace lifetime {

std::vector<Lifecycle> simpler_lifecycles(const Lifecycle& lifecycle);
std::vector<Tensor> simpler_tensors(const Tensor& tensor);

/// The same steps, with holders named by their kind and order.
Lifecycle with_tidy_names(Lifecycle lifecycle);

}  // namespace lifetime
