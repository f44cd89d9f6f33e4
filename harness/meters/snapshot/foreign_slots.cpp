#include "harness/meters/snapshot/foreign_slots.hpp"

#include <sys/mman.h>

#include <algorithm>

#include "harness/meters/snapshot/memory_map.hpp"
#include "harness/meters/snapshot/tracked_heap.hpp"

namespace lifetime::snapshot {
namespace {

// Both tables lie behind the blocks' records, where they are no roots.
constexpr Address slot_table = info_range.start + (Address{foreign_class + 1} << class_bits);
constexpr Address number_tables = slot_table + (Address{1} << class_bits);

/// Each stretch of addresses that has a slot gets a table, with a number for every 16 bytes.
constexpr unsigned stretch_bits = 25;
constexpr Address number_table_size = (Address{1} << stretch_bits) / 16 * sizeof(std::uint32_t);
constinit std::array<std::atomic<Address>, 4096> stretches;
constinit std::size_t stretch_count = 0;

/// Where the address has its stretch, or would get it.
std::size_t stretch_of(Address address) {
  std::size_t place = (address >> stretch_bits) % stretches.size();
  while (stretches[place] != 0 && stretches[place] != address >> stretch_bits)
    place = (place + 1) % stretches.size();
  return place;
}

std::uint32_t& number_in(std::size_t stretch, Address address) {
  return at<std::uint32_t>(number_tables + stretch * number_table_size +
                           address % (Address{1} << stretch_bits) / 16 * sizeof(std::uint32_t));
}

bool has_table_for(Address address) {
  const std::size_t stretch = stretch_of(address);
  if (stretches[stretch] != 0) return true;
  const Address table = address_of(&number_in(stretch, 0));
  if (2 * stretch_count >= stretches.size() ||
      !map_exactly({table, table + number_table_size}, PROT_READ | PROT_WRITE))
    return false;
  ++stretch_count;
  stretches[stretch] = address >> stretch_bits;
  return true;
}

}  // namespace

const ForeignSlot& foreign_slot(std::uint32_t number) {
  return at<ForeignSlot>(slot_table + number * sizeof(ForeignSlot));
}

std::uint32_t foreign_slot_at(Address address) {
  const std::size_t stretch = stretch_of(address);
  return stretches[stretch] == 0 ? 0 : number_in(stretch, address);
}

bool add_foreign_slot(std::uint32_t number, const ForeignSlot& slot) {
  constexpr Address near_the_start = 256;
  const Address end = slot.start + std::min(slot_size(slot.size_class), near_the_start);
  const Address entry = address_of(&foreign_slot(number));
  const Address info = address_of(info_of_slot(foreign_class, number));
  if (!has_table_for(slot.start) || !has_table_for(end - 1) ||
      !extend_mapping(entry, entry + sizeof(ForeignSlot)) ||
      !extend_mapping(info, info + sizeof(BlockInfo)))
    return false;
  at<ForeignSlot>(entry) = slot;
  for (Address part = slot.start; part < end; part += 16)
    number_in(stretch_of(part), part) = number + 1;
  has_foreign_slots = true;
  return true;
}

}  // namespace lifetime::snapshot
