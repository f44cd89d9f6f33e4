#pragma once

#include <optional>

#include "harness/hosts/python/snapshot/border.hpp"
#include "harness/meters/snapshot/tracked_heap.hpp"
#include "harness/twins/report.hpp"

namespace lifetime::snapshot {

/// The period of all that a twin allocates.
inline constexpr Period twin_period = (1U << 24U) - 1;

struct FreedBlock {
  Address start = 0;
  std::uint32_t freed_at = 0;
};

/// The heap of a twin. It uses no block twice, and guards those that are freed. Its first blocks
/// have pages of their own, so that this costs little.
class TwinHeap : public HeapPolicy, public CallObserver {
 public:
  void start();
  /// Later blocks and frees are the meters' own affair.
  void stop();

  /// Adds each site to the list from now on.
  void list_sites(decltype(TwinReport::sites)& sites) { sites_ = &sites; }
  /// Its first allocation fails.
  void fail_at(const CallSite& site) { failing_ = site; }
  /// Watches the suspect's count, from its allocation if that is still to come.
  void watch(const Suspect& suspect);
  /// It takes in those that were freed meanwhile.
  void set_guarding(bool is_on);

  /// The origin of the allocation that was failed, or 0.
  std::uint32_t failed_origin() const { return failed_origin_; }
  /// An allocation has failed that would not have without the twin's limit.
  bool has_run_short() const { return has_run_short_; }
  std::uint32_t ordinal_of(const Block& block) const;
  /// Ends the twin if checked code has made the block, and something has written behind it.
  void check_end_of(const Block& block) const;
  /// Null unless the twin has freed it.
  const FreedBlock* freed(const Block& block) const;
  /// Those from before the twin.
  const auto& freed_old_blocks() const { return freed_old_; }
  /// How many slots each class had then.
  std::uint32_t old_slots_of(std::uint32_t size_class) const { return old_slots_[size_class]; }

  /// Those in further slots, freed or not.
  template <class Visit>
  void for_each_new_block(Visit visit) const {
    for (std::uint32_t size_class = 0; size_class <= foreign_class; ++size_class) {
      for (std::uint32_t slot = old_slots_[size_class]; slot < size_classes[size_class].slots;
           ++slot)
        visit(block_in_slot(size_class, slot));
    }
  }

  bool refuses(std::uint32_t origin) override;
  std::size_t alignment_for(std::size_t size) override;
  void note_allocation(const Block& block) override;
  void note_shortage() override { has_run_short_ = true; }
  bool takes_freed(const Block& block, Address frame) override;
  bool moves_blocks() const override { return true; }
  bool before(const NativeCall& call) override;
  void after(const NativeCall& call, Address result) override;

 private:
  std::array<std::uint32_t, foreign_class + 1> old_slots_{};
  FixedList<Address, 4096> made_;
  /// How many of them there were at the last native call, which has seen no others.
  std::size_t seen_ = 0;
  FixedList<FreedBlock, 4096> freed_new_;
  FixedList<FreedBlock, 1U << 16U> freed_old_;
  Suspects watched_;
  decltype(TwinReport::sites)* sites_ = nullptr;
  std::optional<CallSite> failing_;
  std::uint32_t failed_origin_ = 0;
  bool has_run_short_ = false;
  bool is_guarding_ = true;
};

/// In the meters' own data, which is never guarded.
TwinHeap& twin_heap();

}  // namespace lifetime::snapshot
