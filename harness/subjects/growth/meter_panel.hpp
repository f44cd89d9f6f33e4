#pragma once

#include "harness/subjects/growth/instruments.hpp"

namespace lifetime {

/// The meters that loops read. One that cannot prove itself in this process is recorded as off,
/// and reads zero.
class MeterPanel {
 public:
  /// Tries each meter on a planted fault and on an empty loop.
  explicit MeterPanel(Host& host);

  /// Reads the meters as they are, without settling. A `quick` reading leaves out what is dear.
  Sample read(bool quick) const;

  /// The live heap alone, cheaply enough for every turn of a loop.
  HeapTotals heap() const { return counts_heap_ ? live_heap() : HeapTotals{}; }

 private:
  Host& host_;
  std::vector<const Instrument*> working_;
  bool counts_heap_ = false;
};

}  // namespace lifetime
