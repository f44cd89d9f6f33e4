#pragma once

#include <memory>

#include "harness/meters/ledger.hpp"
#include "harness/model/lifecycle.hpp"

namespace lifetime {

/// A lender for each of the tensors that a lifecycle's steps name.
class Lenders {
 public:
  Lenders(int job, const Lifecycle& lifecycle, const Tensor& own, Backing backing);

  /// The one whose tensor the holder shows.
  Lender& of(int holder) const { return *by_holder_[holder]; }
  /// That of the case's own tensor.
  Lender& own() const { return *all_.front(); }
  int job() const { return own().job(); }
  bool has_lent(const Blob& blob) const { return blob.lender && blob.lender->job() == job(); }

  std::int64_t outstanding() const { return total(&Lender::outstanding); }
  std::int64_t outstanding_bytes() const { return total(&Lender::outstanding_bytes); }
  std::int64_t undecided() const { return total(&Lender::undecided); }
  bool misused() const { return total(&Lender::misused) > 0; }

 private:
  template <class Figure>
  std::int64_t total(Figure figure) const {
    std::int64_t sum = 0;
    for (const std::unique_ptr<Lender>& lender : all_) sum += (*lender.*figure)();
    return sum;
  }

  std::vector<std::unique_ptr<Lender>> all_;
  std::vector<Lender*> by_holder_;
};

}  // namespace lifetime
