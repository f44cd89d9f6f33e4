#pragma once

#include "harness/engine/host.hpp"

namespace lifetime {

/// The meters that loops read. One that cannot prove itself in this process is recorded as off,
/// and reads zero.
class MeterPanel {
 public:
  /// Tries each meter on a planted fault and on an empty loop.
  explicit MeterPanel(Host& host);

  /// Reads the meters as they are, without settling.
  Sample read() const;

 private:
  void prove_guard_pages();
  void prove_heap();
  void prove_process_size();

  Host& host_;
  bool heap_on_ = true;
  bool size_on_ = true;
};

}  // namespace lifetime
