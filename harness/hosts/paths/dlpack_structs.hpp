#pragma once

#include <type_traits>

#include "harness/hosts/paths/path.hpp"

// The two DLPack structs, for every path that carries one.

namespace lifetime {

template <class Managed>
inline constexpr bool is_versioned = std::is_same_v<Managed, DLManagedTensorVersioned>;

/// The legacy struct has no version and no flags.
bool legacy_struct_carries(const Tensor& tensor);

/// The `loan` flags that have a versioned struct lent in that manner.
int traits_for(Manner manner);

/// Describes `tensor` over the given memory.
DLTensor descriptor_of(const Tensor& tensor, void* data, std::int64_t* shape,
                       std::int64_t* strides);

/// Lends a blob whose descriptor is a Managed. `traits` holds `loan` flags.
template <class Managed>
Blob& lend_struct(Lender& lender, int traits = 0);

template <class Managed>
std::optional<Layout> layout_of_struct(const Managed* managed);

/// A struct that the harness has taken from a target.
template <class Managed>
class StructExport : public Export {
 public:
  explicit StructExport(Managed* managed) : managed_(managed) {}

  std::optional<Layout> layout() const override { return layout_of_struct(managed_); }

  void release() override {
    if (managed_->deleter) managed_->deleter(managed_);
  }

 private:
  Managed* managed_;
};

}  // namespace lifetime
