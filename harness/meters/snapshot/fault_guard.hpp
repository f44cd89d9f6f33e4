#pragma once

#include <atomic>
#include <csetjmp>

namespace lifetime::snapshot {

[[gnu::tls_model("initial-exec")]] inline constinit thread_local sigjmp_buf* way_back = nullptr;

/// Runs code that may crash, and owns nothing. False if it did, and a handler has brought it back.
template <class Risky>
[[gnu::noinline]] bool survives(const Risky& risky) {
  sigjmp_buf here;
  sigjmp_buf* const outer = way_back;
  // NOLINTNEXTLINE(cert-err52-cpp, modernize-avoid-setjmp-longjmp): a signal cannot throw.
  const bool has_crashed = sigsetjmp(here, 0) != 0;
  if (!has_crashed) {
    way_back = &here;
    // Else the compiler drops that store, since it sees no reader.
    std::atomic_signal_fence(std::memory_order_seq_cst);
    risky();
    std::atomic_signal_fence(std::memory_order_seq_cst);
  }
  way_back = outer;
  return !has_crashed;
}

/// For a handler of faults that is installed with SA_NODEFER. It returns if the code is not risky.
inline void leave_risky_code() {
  if (way_back) siglongjmp(*way_back, 1);
}

}  // namespace lifetime::snapshot
