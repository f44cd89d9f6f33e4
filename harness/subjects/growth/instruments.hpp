#pragma once

#include "harness/hosts/host.hpp"
#include "harness/meters/heap_counter.hpp"
#include "harness/meters/tool_link.hpp"
#include "harness/model/meter.hpp"

namespace lifetime {

struct Proof {
  Reason why_off;
  /// It is reported as off, and its readings are still of use.
  bool still_reads = false;
};

/// A meter, as the panel drives it.
struct Instrument {
  Meter meter;
  Proof (*prove)(Host& host);
  /// Null for one that records events instead.
  void (*read)(Host& host, bool quick, Sample& sample) = nullptr;
};

Proof prove_ledger(Host& host);
Proof prove_guard_pages(Host& host);
Proof prove_heap(Host& host);
void read_heap(Host& host, bool quick, Sample& sample);
Proof prove_size(Host& host);
void read_size(Host& host, bool quick, Sample& sample);
Proof prove_handles(Host& host);
void read_handles(Host& host, bool quick, Sample& sample);

inline HeapTotals live_heap() {
  if (!lifetime_check_heap_totals) return tool_heap_totals().value_or(HeapTotals{});
  HeapTotals totals;
  lifetime_check_heap_totals(&totals);
  return totals;
}

}  // namespace lifetime
