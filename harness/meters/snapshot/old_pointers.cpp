#include "harness/meters/snapshot/old_pointers.hpp"

#include <mutex>

#include "harness/meters/safe_memory.hpp"
#include "harness/meters/snapshot/address_table.hpp"
#include "harness/meters/snapshot/memory.hpp"

namespace lifetime::snapshot {
namespace {

struct OldTargets : AddressTable {};

}  // namespace

void note_old_pointers_near(Address address) {
  constexpr Address reach = Address{16} << 30;
  const Range near{address - reach, address + reach};
  auto& targets = lasting<OldTargets>();
  const TouchedPages touched;
  std::vector<Address> copy(page_size);
  const auto note = [&](Range part) {
    for (; part.start < part.end; part.start += 8 * copy.size()) {
      const std::size_t size = std::min<Address>(8 * copy.size(), part.end - part.start);
      // Another thread may unmap it meanwhile.
      if (!peek(&at<char>(part.start), copy.data(), size)) continue;
      for (const Address word : std::span(copy).first(size / 8)) {
        if (near.holds(untagged(word))) targets.set(untagged(word) / 16 * 16, 1);
      }
    }
  };
  for (const Region& region : private_regions()) {
    if (!block_range.holds(region.start)) touched.visit(region, note);
  }
}

bool has_old_pointer(Range range) {
  const std::scoped_lock locked(records_lock);
  for (Address part = range.start; part < range.end; part += 16) {
    if (lasting<OldTargets>().get(part) != 0) return true;
  }
  return false;
}

}  // namespace lifetime::snapshot
