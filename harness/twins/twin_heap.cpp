#include "harness/twins/twin_heap.hpp"

#include <mutex>

#include "harness/meters/snapshot/memory_map.hpp"
#include "harness/meters/snapshot/origins.hpp"
#include "harness/twins/call_sites.hpp"
#include "harness/twins/count_watch.hpp"
#include "harness/twins/faults.hpp"
#include "harness/twins/page_guard.hpp"

namespace lifetime::snapshot {
namespace {

constinit TwinHeap the_twin_heap;
/// Other threads allocate as they please, and so are never failed.
[[gnu::tls_model("initial-exec")]] constinit thread_local bool makes_the_call = false;

void guard_block(const Block& block) {
  if (block.info->size > 0) guard_pages_of({block.start, block.start + block.info->size});
}

}  // namespace

TwinHeap& twin_heap() { return the_twin_heap; }

void TwinHeap::start() {
  is_guarding_ = true;
  std::ranges::transform(size_classes, old_slots_.begin(), &SizeClass::slots);
  makes_the_call = this_thread.wants_new_slots = true;
  heap_policy = this;
  call_observer = this;
}

void TwinHeap::stop() {
  heap_policy = nullptr;
  call_observer = nullptr;
  open_guarded_pages();
}

void TwinHeap::watch(const Suspect& suspect) {
  if (suspect.ordinal != 0) {
    watched_.add(suspect);
  } else if (suspect.object != 0) {
    watch_count_of(suspect.object);
  }
}

void TwinHeap::set_guarding(bool is_on) {
  is_guarding_ = is_on;
  if (!is_on) return open_guarded_pages();
  for (const FreedBlock& freed : freed_new_.all()) guard_block(block_at(freed.start));
  for (const FreedBlock& freed : freed_old_.all()) guard_block(block_at(freed.start));
}

std::uint32_t TwinHeap::ordinal_of(const Block& block) const {
  const auto found = std::ranges::find(made_.all(), block.start);
  return found == made_.all().end() ? 0
                                    : static_cast<std::uint32_t>(found - made_.all().begin() + 1);
}

const FreedBlock* TwinHeap::freed(const Block& block) const {
  if (!block || block.info->state != BlockState::held_back) return nullptr;
  const auto all = block.info->period == twin_period ? freed_new_.all() : freed_old_.all();
  const auto found = std::ranges::find(all, block.start, &FreedBlock::start);
  return found == all.end() ? nullptr : &*found;
}

void TwinHeap::check_end_of(const Block& block) const {
  // Only a slot that was never used is known to have had zeros there.
  if (block.size_class == foreign_class || block.slot < old_slots_[block.size_class] ||
      block.info->origin == 0 || !block.info->is_allocated())
    return;
  const Address end = block.start + block.info->size;
  const std::span behind(&at<char>(end), std::min({Address{16}, block.start + room_of(block) - end,
                                                   page_ceiling(end) - end}));
  if (std::ranges::any_of(behind, std::identity{})) convict_of_overrun(block);
}

bool TwinHeap::refuses(std::uint32_t origin) {
  if (origin == 0 || !makes_the_call || (!sites_ && !failing_)) return false;
  const std::optional<CallSite> site = call_site_of(origin);
  if (site && sites_ && std::ranges::count(sites_->all(), *site) == 0) sites_->add(*site);
  if (!site || site != failing_) return false;
  failing_.reset();
  failed_origin_ = origin;
  return true;
}

std::size_t TwinHeap::alignment_for(std::size_t size) {
  // Larger slots are whole pages anyway.
  return !is_guarding_ || made_.is_full() || size > 4 * page_size || this_thread.excused > 0
             ? 0
             : page_size;
}

void TwinHeap::note_allocation(const Block& block) {
  if (this_thread.excused > 0 || !made_.add(block.start)) return;
  for (const Suspect& suspect : watched_.all()) {
    if (suspect.ordinal == made_.all().size()) watch_count_of(block.start + suspect.offset);
  }
}

bool TwinHeap::before(const NativeCall&) {
  seen_ = made_.all().size();
  return false;
}

void TwinHeap::after(const NativeCall& call, Address) { before(call); }

bool TwinHeap::takes_freed(const Block& block, Address frame) {
  const std::uint32_t origin = origin_above(frame);
  if (!block.info->is_allocated()) {
    const FreedBlock* first = freed(block);
    convict_of_second_free(block, first ? first->freed_at : 0, origin);
  }
  check_end_of(block);
  const std::scoped_lock locked(heap_lock);
  block.info->state = BlockState::held_back;
  const bool is_new = block.info->period == twin_period;
  constexpr std::size_t least_wiped = 1U << 20U;
  if (is_new && block.info->size >= least_wiped)
    wipe({block.start, block.start + block.info->size});
  // Most of what a recipe makes is gone before the next call.
  if (is_new && this_thread.call == 0 && contains(made_.all().subspan(seen_), block.start))
    return true;
  const FreedBlock noted{block.start, origin};
  const bool can_be_guarded = room_of(block) >= page_size || block.size_class == foreign_class;
  const bool is_noted = block.slot >= old_slots_[block.size_class] || is_new
                            ? is_new && can_be_guarded && freed_new_.add(noted)
                            : freed_old_.add(noted);
  if (is_noted && is_guarding_) guard_block(block);
  return true;
}

}  // namespace lifetime::snapshot
