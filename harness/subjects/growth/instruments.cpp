#include "harness/subjects/growth/instruments.hpp"

#include <sys/mman.h>
#include <unistd.h>

#include "harness/judge/growth.hpp"
#include "harness/meters/allocator_audit.hpp"
#include "harness/meters/fault_handler.hpp"
#include "harness/meters/handles.hpp"
#include "harness/meters/process_size.hpp"
#include "harness/run/wire/channel.hpp"

namespace lifetime {
namespace {

/// Other threads' frees can hide a planted leak once, but not every time.
bool succeeds_soon(const std::function<bool()>& trial) {
  constexpr int tries = 5;
  for (int i = 0; i < tries; ++i) {
    if (trial()) return true;
  }
  return false;
}

/// A debugger would stop at a planted release or touch.
bool is_being_debugged() { return std::getenv("LIFETIME_CHECK_DEBUGGER") != nullptr; }

/// Guarded blobs, and so their lender, stay known to the fault handler.
Lender& proving_lender() {
  static auto* const lender = new Lender(no_job, parse_tensor("uint8[1]"), Backing::guarded);
  return *lender;
}

bool heap_grows_with(Host& host, const Work& work) {
  constexpr std::size_t readings = 11;
  std::vector<Sample> samples;
  samples.reserve(readings);
  while (samples.size() < readings) {
    work();
    host.settle();
    read_heap(host, true, samples.emplace_back());
  }
  return rises_throughout(samples, &Sample::heap_blocks);
}

bool sees_a_planted_mapping() {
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
}

}  // namespace

Proof prove_ledger(Host&) {
  if (is_being_debugged()) return {};
  Blob& blob = proving_lender().lend({});
  const bool counted = proving_lender().outstanding() == 1;
  release(blob);
  return counted && proving_lender().outstanding() == 0 ? Proof{}
                                                        : Proof{{Why::missed_planted_release}};
}

Proof prove_guard_pages(Host&) {
  if (is_being_debugged()) return {};
  install_fault_handler();
  Blob& blob = proving_lender().lend({});
  release(blob);
  *static_cast<volatile std::byte*>(blob.data) = std::byte{0};
  return proving_lender().misused() ? Proof{} : Proof{{Why::missed_planted_touch}};
}

Proof prove_heap(Host& host) {
  if (current_tool() == Tool::tsan) return {{Why::tool_has_no_leak_check}};
  // A `sync` that hands work to another thread returns before that has freed a few blocks.
  const auto plant_leaks = [&] {
    for (int leak = 0; leak < 16; ++leak) host.plant_leak();
  };
  if (!succeeds_soon([&] { return heap_grows_with(host, plant_leaks); }))
    return {{Why::missed_planted_leak}};
  if (!succeeds_soon([&] { return !heap_grows_with(host, [] {}); }))
    return {{Why::grows_in_empty_loop}};
  // It still picks the loops that the tool looks at.
  if (current_tool() != Tool::none)
    return {state(Why::tool_checks_leaks, title_of(current_tool())), true};
  return {};
}

void read_heap(Host& host, bool quick, Sample& sample) {
  host.empty_own_caches();
  const HeapTotals totals = live_heap();
  sample.heap_blocks = totals.blocks;
  sample.heap_bytes = totals.bytes;
  host.read_managed_heap(sample);
  if (!quick) sample.unmetered_bytes = unmetered_bytes();
}

Proof prove_size(Host& host) {
  if (current_tool() != Tool::none)
    return {state(Why::tool_keeps_memory, title_of(current_tool()))};
  if (host.why_size_is_off) return {host.why_size_is_off};
  return succeeds_soon(sees_a_planted_mapping) ? Proof{} : Proof{{Why::missed_planted_mapping}};
}

Proof prove_handles(Host&) {
  const auto sees_a_planted_one = [] {
    const HandleMark mark;
    const Descriptor planted(dup(STDERR_FILENO));
    return mark.rise() > 0;
  };
  return succeeds_soon(sees_a_planted_one) ? Proof{} : Proof{{Why::missed_planted_descriptor}};
}

void read_handles(Host&, bool quick, Sample& sample) { count_handles(quick, sample); }

void read_size(Host&, bool, Sample& sample) {
  const ProcessSize size = process_size();
  sample.resident_bytes = size.resident_bytes;
  sample.virtual_bytes = size.virtual_bytes;
}

}  // namespace lifetime
