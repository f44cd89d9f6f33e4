#include "harness/hosts/paths/dlpack_structs.hpp"

#include <cstddef>

#include "harness/meters/safe_memory.hpp"

namespace lifetime {
namespace {

// The deleter may run on any thread, after the host has ended: it touches only the ledger.
template <class Managed>
void release_struct(Managed* self) noexcept {
  release_by_descriptor(self, offsetof(Managed, manager_ctx));
}

DLPackVersion version_for(const Tensor& tensor) {
  if (tensor.major_version != DLPACK_MAJOR_VERSION) return {tensor.major_version, 0};
  // From 1.2 on, strides may not be NULL.
  return {DLPACK_MAJOR_VERSION, tensor.null_strides ? 1U : DLPACK_MINOR_VERSION};
}

}  // namespace

bool legacy_struct_carries(const Tensor& tensor) {
  return !tensor.read_only && tensor.major_version == DLPACK_MAJOR_VERSION;
}

int traits_for(Manner manner) {
  return manner == Manner::marked_copy    ? loan::requested_copy
         : manner == Manner::padded       ? loan::padded
         : manner == Manner::null_context ? loan::null_context
                                          : 0;
}

DLTensor descriptor_of(const Tensor& tensor, void* data, std::int64_t* shape,
                       std::int64_t* strides) {
  return {data,
          {static_cast<DLDeviceType>(tensor.device), 0},
          static_cast<std::int32_t>(tensor.shape.size()),
          {tensor.dtype.code, tensor.dtype.bits, tensor.dtype.lanes},
          shape,
          tensor.null_strides ? nullptr : strides,
          static_cast<std::uint64_t>(tensor.byte_offset)};
}

template <class Managed>
Blob& lend_struct(Lender& lender, int traits) {
  const Tensor& tensor = lender.tensor();
  Blob& blob = lender.lend({sizeof(Managed), traits});
  Managed managed{};
  managed.dl_tensor = descriptor_of(tensor, blob.data, blob.shape, blob.strides);
  managed.manager_ctx = (traits & loan::null_context) != 0 ? nullptr : &blob;
  managed.deleter = tensor.null_deleter ? nullptr : release_struct<Managed>;
  if constexpr (is_versioned<Managed>) {
    managed.version = version_for(tensor);
    if (tensor.read_only) managed.flags |= DLPACK_FLAG_BITMASK_READ_ONLY;
    if ((traits & loan::requested_copy) != 0) managed.flags |= DLPACK_FLAG_BITMASK_IS_COPIED;
    if ((traits & loan::padded) != 0) managed.flags |= DLPACK_FLAG_BITMASK_IS_SUBBYTE_TYPE_PADDED;
  }
  // In one go, since a disowned blob is lent again while its deleter may be read.
  new (blob.descriptor) Managed(managed);
  return blob;
}

template <class Managed>
std::optional<Layout> layout_of_struct(const Managed* managed) {
  const auto copy = peek(managed);
  if (!copy) return std::nullopt;
  if constexpr (is_versioned<Managed>) {
    if (copy->version.major != DLPACK_MAJOR_VERSION) return std::nullopt;
  }
  auto layout = layout_of(copy->dl_tensor);
  if (!layout) return std::nullopt;
  layout->parts.insert(layout->parts.begin(), {managed, "struct"});
  if constexpr (is_versioned<Managed>) {
    layout->read_only = (copy->flags & DLPACK_FLAG_BITMASK_READ_ONLY) != 0;
    layout->is_copy = (copy->flags & DLPACK_FLAG_BITMASK_IS_COPIED) != 0;
    layout->lacks_strides =
        copy->version.minor >= 2 && copy->dl_tensor.ndim > 0 && !copy->dl_tensor.strides;
  }
  return layout;
}

template Blob& lend_struct<DLManagedTensor>(Lender&, int);
template Blob& lend_struct<DLManagedTensorVersioned>(Lender&, int);
template std::optional<Layout> layout_of_struct(const DLManagedTensor*);
template std::optional<Layout> layout_of_struct(const DLManagedTensorVersioned*);

}  // namespace lifetime
