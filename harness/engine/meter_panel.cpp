#include "harness/engine/meter_panel.hpp"

#include <sys/mman.h>

#include <cstdlib>

#include "harness/judge/growth.hpp"
#include "harness/meters/fault_handler.hpp"
#include "harness/meters/heap_counter.hpp"
#include "harness/meters/process_size.hpp"
#include "harness/meters/recorder.hpp"
#include "harness/meters/tool_link.hpp"

namespace lifetime {
namespace {

void record_off(std::string_view meter_and_reason) {
  record(no_job, {.kind = EventKind::meter_off, .text = meter_and_reason});
}

/// Other threads' frees can hide a planted leak once, but not every time.
bool succeeds_soon(const std::function<bool()>& trial) {
  constexpr int tries = 5;
  for (int i = 0; i < tries; ++i) {
    if (trial()) return true;
  }
  return false;
}

}  // namespace

MeterPanel::MeterPanel(Host& host) : host_(host) {
  prove_guard_pages();
  prove_heap();
  prove_process_size();
}

Sample MeterPanel::read() const {
  Sample sample;
  flush_released_blobs();
  sample.counter = host_.counter().value_or(0);
  if (heap_on_) {
    HeapTotals totals = tool_heap_totals().value_or(HeapTotals{});
    if (lifetime_check_heap_totals) lifetime_check_heap_totals(&totals);
    sample.heap_blocks = totals.blocks + (lifetime_check_heap_totals ? host_.private_blocks() : 0);
    sample.heap_bytes = totals.bytes;
  }
  if (size_on_) {
    const ProcessSize size = process_size();
    sample.resident_bytes = size.resident_bytes;
    sample.virtual_bytes = size.virtual_bytes;
  }
  return sample;
}

void MeterPanel::prove_guard_pages() {
  // A debugger would stop at the planted touch.
  if (std::getenv("LIFETIME_CHECK_DEBUGGER")) return;
  install_fault_handler();
  // Guarded blobs, and so their lender, stay known to the fault handler.
  static auto* const tensor = new Tensor(parse_tensor("uint8[1]"));
  static auto* const lender = new Lender(no_job, *tensor, Backing::guarded);
  Blob& blob = lender->lend({});
  const bool counted = lender->outstanding() == 1;
  release(blob);
  if (!counted || lender->outstanding() != 0) record_off("ledger: it missed a planted release");
  *static_cast<volatile std::byte*>(blob.data) = std::byte{0};
  if (!lender->misused()) record_off("guard pages: they missed a planted touch");
}

void MeterPanel::prove_heap() {
  if (current_tool() == Tool::tsan) {
    heap_on_ = false;
    record_off("heap: ThreadSanitizer has its own allocator, and no leak check");
    return;
  }
  const auto loop_grows = [&](const Work& work) {
    std::vector<Sample> samples;
    samples.reserve(windows_per_loop + 1);
    while (samples.size() <= windows_per_loop) {
      work();
      host_.settle();
      samples.push_back(read());
    }
    return rises_throughout(samples, &Sample::heap_blocks);
  };
  if (!succeeds_soon([&] { return loop_grows([&] { host_.plant_leak(); }); })) {
    heap_on_ = false;
    record_off("heap: it missed a planted leak, so the host's allocations bypass malloc");
  } else if (!succeeds_soon([&] { return !loop_grows([] {}); })) {
    heap_on_ = false;
    record_off("heap: it grows in an empty loop");
  } else if (current_tool() != Tool::none) {
    // It still picks the loops that the tool looks at.
    record_off(text("heap: the leak check of {} takes its place, and sees only unreachable blocks",
                    title_of(current_tool())));
  }
}

void MeterPanel::prove_process_size() {
  const std::string why_off = current_tool() == Tool::none
                                  ? host_.why_size_is_off
                                  : text("{} keeps memory of its own", title_of(current_tool()));
  if (!why_off.empty()) {
    size_on_ = false;
    record_off("RSS: " + why_off);
    return;
  }
  size_on_ = succeeds_soon([] {
    constexpr std::int64_t planted = 1 << 20;
    const ProcessSize before = process_size();
    void* pages = mmap(nullptr, planted, PROT_READ | PROT_WRITE,
                       MAP_PRIVATE | MAP_ANONYMOUS | MAP_POPULATE, -1, 0);
    if (pages == MAP_FAILED) return false;
    const ProcessSize after = process_size();
    munmap(pages, planted);
    // The kernel counts resident pages in batches.
    return after.virtual_bytes - before.virtual_bytes >= planted &&
           after.resident_bytes - before.resident_bytes >= planted / 4;
  });
  if (!size_on_) record_off("RSS: it missed a planted mapping");
}

}  // namespace lifetime
