#pragma once

#include <array>
#include <map>
#include <memory>

#include "harness/meters/snapshot/observed.hpp"

namespace lifetime::snapshot {

/// Numbers below 2^31, for addresses that are multiples of 8 and at least 16 apart. A scan asks it
/// millions of times, mostly for neighbours, which a hash table would scatter.
class AddressTable {
 public:
  /// 0 if it has none.
  std::uint32_t get(Address address) const {
    const Page* page = page_at(address);
    const std::uint32_t entry = page ? (*page)[address / 16 % page->size()] : 0;
    return entry % 2 == address / 8 % 2 ? entry / 2 : 0;
  }

  void prefetch(Address address) const {
    if (const Page* page = page_at(address))
      __builtin_prefetch(&(*page)[address / 16 % page->size()]);
  }

  void set(Address address, std::uint32_t number) {
    Page* page = page_at(address);
    if (!page) {
      page = (pages_[address >> page_bits] = std::make_unique<Page>()).get();
      recent_at(address).page = page;
    }
    (*page)[address / 16 % page->size()] = 2 * number + address / 8 % 2;
  }

  /// Calls `visit` with each address and its number, in order.
  template <class Visit>
  void for_each(Visit visit) const {
    for (const auto& [number, page] : pages_) {
      for (Address address = number << page_bits; const std::uint32_t entry : *page) {
        if (entry != 0) visit(address + entry % 2 * 8, entry / 2);
        address += 16;
      }
    }
  }

 private:
  static constexpr unsigned page_bits = 14;
  using Page = std::array<std::uint32_t, (1U << page_bits) / 16>;

  struct Recent {
    Address number = 0;
    Page* page = nullptr;
  };

  Recent& recent_at(Address address) const {
    return recent_[(address >> page_bits) % recent_.size()];
  }

  Page* page_at(Address address) const {
    Recent& recent = recent_at(address);
    if (recent.number != address >> page_bits) {
      const auto found = pages_.find(address >> page_bits);
      recent = {address >> page_bits, found == pages_.end() ? nullptr : found->second.get()};
    }
    return recent.page;
  }

  std::map<Address, std::unique_ptr<Page>> pages_;
  mutable std::array<Recent, 8192> recent_;
};

}  // namespace lifetime::snapshot
