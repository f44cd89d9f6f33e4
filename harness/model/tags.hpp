#pragma once

#include "harness/model/lifecycle.hpp"
#include "harness/model/tensor.hpp"

namespace lifetime {

/// The lifecycle's first tensor is made once, outside its loop.
inline constexpr const char* long_lived_owner_tag = "a long-lived owner";

/// What sets a tensor apart from a plain float32 one, in the words that triggers are made of.
/// Tags follow from the description, so a user's own tensors have them too. General ones are first.
Strings tags_of(const Tensor& tensor);

/// The same for a lifecycle, against importing and dropping at once.
Strings tags_of(const Lifecycle& lifecycle);

}  // namespace lifetime
