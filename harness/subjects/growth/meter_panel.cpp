#include "harness/subjects/growth/meter_panel.hpp"

#include "harness/meters/recorder.hpp"

namespace lifetime {
namespace {

constexpr auto instruments = std::to_array<Instrument>({
    {Meter::ledger, prove_ledger},
    {Meter::guard_pages, prove_guard_pages},
    {Meter::heap, prove_heap, read_heap},
    {Meter::size, prove_size, read_size},
    {Meter::handles, prove_handles, read_handles},
});

}  // namespace

MeterPanel::MeterPanel(Host& host) : host_(host) {
  for (const Instrument& instrument : instruments) {
    const Proof proof = instrument.prove(host);
    if (proof.why_off)
      record(no_job, EventKind::meter_off, proof.why_off, static_cast<int>(instrument.meter));
    if (!instrument.read || (proof.why_off && !proof.still_reads)) continue;
    working_.push_back(&instrument);
    counts_heap_ = counts_heap_ || instrument.meter == Meter::heap;
  }
}

Sample MeterPanel::read(bool quick) const {
  Sample sample;
  flush_released_blobs();
  sample.counter = host_.counter().value_or(0);
  for (const Instrument* instrument : working_) instrument->read(host_, quick, sample);
  return sample;
}

}  // namespace lifetime
