#pragma once

#include <algorithm>
#include <map>

#include "harness/hosts/python/snapshot/cpython.hpp"
#include "harness/meters/snapshot/memory.hpp"
#include "harness/meters/snapshot/origins.hpp"
#include "harness/twins/objects.hpp"

namespace lifetime::snapshot {

/// The objects that a call's own objects point to, as an array does to its dtype. Each gets spare
/// references, so that a count can fall below zero, which proves that the call steals.
class HeldObjects {
 public:
  explicit HeldObjects(const std::vector<Address>& holders) {
    for (const Address holder : holders) {
      if (!is_checked_type(type_of(holder)) ||
          has_flag(type_of(holder), type_subclass | unicode_subclass))
        continue;
      const Address end =
          holder + std::min(field_of(type_of(holder), TypeField::basic_size), Address{256});
      Memory::for_each_word({holder + object_header_size(), end},
                            [&](Address, Address word) { add(word); });
    }
  }

  /// Whether a count has fallen since this was last asked.
  bool are_falling() {
    bool is_falling = false;
    for (auto& [object, count] : counts_)
      is_falling |= std::exchange(count, count_of(object)) > count_of(object) + 1;
    return is_falling;
  }

  /// 0 if none has lost more references than it had.
  Address robbed() const {
    const auto found =
        std::ranges::find_if(counts_, [](auto& entry) { return count_of(entry.first) < spare; });
    return found == counts_.end() ? 0 : found->first;
  }

 private:
  static constexpr std::int32_t spare = 1 << 20;

  void add(Address word) {
    const Block block = block_at(word);
    // Native data may only look like an object, and must not be changed.
    const bool is_one = block ? block.info->is_allocated() && object_in(block) == word
                              : is_checked_code(word) && word % 8 == 0 && is_object(word);
    if (!is_one || cpython.is_free_threaded() || !is_counted(count_of(word)) ||
        counts_.contains(word))
      return;
    // A container that nothing else holds may be changed in place, which a spare would prevent.
    if (count_of(word) > 1) counts_[word] = at<std::int32_t>(word) += spare;
  }

  std::map<Address, std::int32_t> counts_;
};

}  // namespace lifetime::snapshot
