#pragma once

#include <functional>

#include "harness/meters/ledger.hpp"

// .NET lets another library stand in for its collector. The engine does, hands all work to the
// runtime's own, and so sees each GCHandle come and go.

namespace lifetime {

/// Begins to watch. `hold` has to allocate one GCHandle for true, and free it for false; that
/// proves the watch. False if handles cannot be watched.
bool watch_gc_handles(const std::function<void(bool)>& hold);

/// How many more there are than when the watch began.
std::int64_t live_gc_handles();

/// While it lives, each handle by which this thread pins an array like the lender's becomes an
/// entry in the ledger. That is the only trace of a copy that the target pins for itself.
class PinWatch {
 public:
  explicit PinWatch(Lender& lender);
  ~PinWatch();
  PinWatch(const PinWatch&) = delete;
  PinWatch& operator=(const PinWatch&) = delete;

  /// One of those handles that still pins an array whose elements begin there; else 0.
  std::int64_t handle_over(std::int64_t address) const;

 private:
  Lender& lender_;
};

}  // namespace lifetime
