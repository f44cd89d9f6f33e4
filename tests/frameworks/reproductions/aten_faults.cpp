// Faults of ATen's from_blob and DLPack imports. compiled_faults.py calls these.

#include <ATen/DLConvertor.h>

#include <optional>
#include <vector>

namespace {

float values[4] = {0, 1, 2, 3};

struct Lent {
  std::vector<int64_t> sizes{2};
  std::vector<int64_t> strides{1};
  void* data = values;
  uint64_t byte_offset = 0;
  int releases = 0;

  template <class Managed>
  Managed managed() {
    Managed made{};
    const auto rank = static_cast<int>(sizes.size());
    made.dl_tensor = {data,         {kDLCPU, 0},    rank,       {kDLFloat, 32, 1},
                      sizes.data(), strides.data(), byte_offset};
    made.manager_ctx = this;
    made.deleter = [](Managed* self) { ++static_cast<Lent*>(self->manager_ctx)->releases; };
    return made;
  }
};

// Each imports, and returns the tensor's address after dropping it.
using Import = void* (*)(Lent&);

void* by_blob(Lent& lent) {
  const auto deleter = [&](void*) { ++lent.releases; };
  return at::from_blob(lent.data, lent.sizes, lent.strides, deleter, at::kFloat).data_ptr();
}

void* by_legacy(Lent& lent) {
  auto managed = lent.managed<DLManagedTensor>();
  return at::fromDLPack(&managed).data_ptr();
}

/// Nothing if it is not refused.
std::optional<int> releases_on_refusal(Import take, Lent lent) {
  try {
    take(lent);
  } catch (const c10::Error&) {
    return lent.releases;
  }
  return std::nullopt;
}

bool null_data_is_kept(Import take) {
  Lent real{{0}};
  Lent null{{0}, {1}, nullptr};
  take(real);
  take(null);
  return real.releases == 1 && null.releases == 0;
}

bool refusal_sometimes_releases(Import take) {
  return releases_on_refusal(take, {{-1}}) == 0 &&
         releases_on_refusal(take, {{1L << 40, 1L << 40}, {0, 0}}) == 1;
}

bool accepts_negative_stride(Import take) {
  return !releases_on_refusal(take, {{4}, {-1}, &values[3]});
}

}  // namespace

extern "C" {

bool blob_with_null_data_is_kept() { return null_data_is_kept(by_blob); }
bool legacy_with_null_data_is_kept() { return null_data_is_kept(by_legacy); }
bool blob_refusal_sometimes_releases() { return refusal_sometimes_releases(by_blob); }
bool legacy_refusal_sometimes_releases() { return refusal_sometimes_releases(by_legacy); }
bool import_blob_with_negative_stride() { return accepts_negative_stride(by_blob); }
bool import_legacy_with_negative_stride() { return accepts_negative_stride(by_legacy); }

bool byte_offset_is_ignored() {
  Lent lent{{2}, {1}, values, sizeof(float)};
  return by_legacy(lent) == values;
}

#ifdef DLPACK_MAJOR_VERSION
bool versioned_refusal_sometimes_releases() {
  return refusal_sometimes_releases([](Lent& lent) {
    auto managed = lent.managed<DLManagedTensorVersioned>();
    managed.version = {1, 0};
    return at::fromDLPackVersioned(&managed).data_ptr();
  });
}

bool accepts_major_2() {
  Lent lent;
  auto managed = lent.managed<DLManagedTensorVersioned>();
  managed.version = {2, 0};
  return at::fromDLPackVersioned(&managed).data_ptr() == values;
}

bool read_only_becomes_writable() {
  Lent lent;
  auto managed = lent.managed<DLManagedTensorVersioned>();
  managed.version = {1, 0};
  managed.flags = DLPACK_FLAG_BITMASK_READ_ONLY;
  DLManagedTensorVersioned* exported = at::toDLPackVersioned(at::fromDLPackVersioned(&managed));
  const bool writable =
      exported->dl_tensor.data == values && (exported->flags & DLPACK_FLAG_BITMASK_READ_ONLY) == 0;
  exported->deleter(exported);
  return writable;
}
#endif
}
