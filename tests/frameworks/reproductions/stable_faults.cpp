// Faults of torch::stable::from_blob. compiled_faults.py calls these.

#define TORCH_TARGET_VERSION 0x020b000000000000

#include <torch/csrc/stable/ops.h>

#include <memory>
#include <vector>

namespace {

struct Outcome {
  bool refused;
  int releases;
  bool closure_is_alive;
};

float values[4];

Outcome wrap_and_drop(void* data, const std::vector<int64_t>& sizes,
                      const std::vector<int64_t>& strides) {
  const auto releases = std::make_shared<int>(0);
  bool refused = false;
  try {
    torch::stable::from_blob(
        data, sizes, strides, torch::stable::Device(torch::headeronly::DeviceType::CPU),
        torch::headeronly::ScalarType::Float, [releases](void*) { ++*releases; });
  } catch (const std::exception&) {
    refused = true;
  }
  return {refused, *releases, releases.use_count() > 1};
}

}  // namespace

extern "C" {

bool null_data_is_kept() {
  const Outcome null = wrap_and_drop(nullptr, {0}, {1});
  return wrap_and_drop(values, {0}, {1}).releases == 1 && !null.refused && null.releases == 0;
}

bool refusal_loses_the_closure() {
  const Outcome negative = wrap_and_drop(values, {-1}, {1});
  return !wrap_and_drop(values, {4}, {1}).closure_is_alive && negative.refused &&
         negative.closure_is_alive;
}

bool refusal_sometimes_releases() {
  const Outcome early = wrap_and_drop(values, {-1}, {1});
  const Outcome late = wrap_and_drop(values, {1L << 40, 1L << 40}, {0, 0});
  return early.refused && late.refused && early.releases != late.releases;
}
}
