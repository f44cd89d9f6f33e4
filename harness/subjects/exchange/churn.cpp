#include "harness/subjects/exchange/churn.hpp"

#include "harness/hosts/settling.hpp"
#include "harness/meters/recorder.hpp"

namespace lifetime {
namespace {

/// Tensors of the target's own, which are all alive at once.
class Crowd {
 public:
  explicit Crowd(const Script& script) : script_(script) {}
  Crowd(const Crowd&) = delete;
  Crowd& operator=(const Crowd&) = delete;

  /// Makes one more, and returns where its data lies, or null.
  const void* add(const Tensor& tensor, bool always_exports = false) {
    beat();
    const Answer<Handle> made = script_.host.make(tensor);
    if (made.refusal) return nullptr;
    members_.push_back(made.value);
    const void* address = always_exports ? nullptr : script_.host.address(made.value);
    if (address) return address;
    const Exported exported = script_.exporter->export_tensor(made.value, tensor, Manner::plain);
    if (exported.refusal) return nullptr;
    const std::optional<Layout> layout = exported.value->layout();
    exported.value->release();
    return layout ? layout->first_element : nullptr;
  }

  /// Stops at the first whose data lies at `address`.
  bool grows_to_meet(const Tensor& tensor, const void* address, int most) {
    const Clock::time_point end = Clock::now() + std::chrono::seconds(1);
    for (int i = 0; i < most && Clock::now() < end; ++i) {
      if (add(tensor) == address && address) return true;
    }
    return false;
  }

  /// Newest first, which leaves a free list as it was found.
  void drop() {
    for (; !members_.empty(); members_.pop_back()) script_.host.drop(members_.back());
  }

 private:
  const Script& script_;
  std::vector<Handle> members_;
};

}  // namespace

bool churn(const Script& script, const Tensor& same, const Tensor& other, const void* exported) {
  // No pool has many of that size to choose from.
  const int few = element_count(same.shape) > large_blob / 4 ? 2 : 8;
  constexpr int many = 64;
  Crowd crowd(script);
  const bool is_met =
      (crowd.add(other, true) == exported && exported) || crowd.grows_to_meet(same, exported, few);
  // A shared table is handed out to several at once, and a choice among many is not made twice.
  const bool is_exclusive = is_met && !crowd.grows_to_meet(same, exported, many);
  crowd.drop();
  if (!is_exclusive) return false;
  script.host.settle();
  const bool is_met_again = crowd.grows_to_meet(same, exported, few);
  crowd.drop();
  return is_met_again;
}

}  // namespace lifetime
