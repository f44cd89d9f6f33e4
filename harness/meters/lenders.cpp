#include "harness/meters/lenders.hpp"

#include <map>

namespace lifetime {

Lenders::Lenders(int job, const Lifecycle& lifecycle, const Tensor& own, Backing backing) {
  // More than a process can guard.
  constexpr int numbers_each = 10'000;
  std::map<std::string, Lender*> by_name;
  const auto lender_for = [&](const std::string& name) {
    Lender*& lender = by_name[name];
    if (lender) return lender;
    Tensor tensor = tensor_named(name, own);
    tensor.pattern = static_cast<int>(all_.size());
    all_.push_back(std::make_unique<Lender>(job, tensor, backing, tensor.pattern * numbers_each));
    return lender = all_.back().get();
  };
  lender_for("");
  for (const Holder& holder : lifecycle.holders) by_holder_.push_back(lender_for(holder.tensor));
}

}  // namespace lifetime
