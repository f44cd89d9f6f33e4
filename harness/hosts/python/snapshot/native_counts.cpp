#include "harness/hosts/python/snapshot/native_counts.hpp"

#include <cstring>

#include "harness/hosts/python/snapshot/cpython.hpp"
#include "harness/meters/snapshot/origins.hpp"

namespace lifetime::snapshot {

NativeCountWatch::NativeCountWatch(const NativeFunction& function, Address object, bool is_dealloc)
    : function_(function), is_dealloc_(is_dealloc) {
  const Block own = block_at(object);
  if (!own) return;
  const Address end = std::min(own.start + own.info->size, object + 128);
  for (Address place = object + object_header_size(); place + 8 <= end && count_ < copies_.size();
       place += 8) {
    const Block block = block_at(at<Address>(place));
    if (!block || !block.info->is_allocated() || block.info->kind == BlockKind::object ||
        block.info->origin == 0 ||
        (origin_numbered(block.info->origin).count_end == 0) != is_dealloc)
      continue;
    Copy& copy = copies_[count_++];
    copy.block = identity_in(block, block.start);
    copy.size = std::min<std::size_t>(block.info->size / 4, copy.numbers.size());
    std::memcpy(copy.numbers.data(), &at<char>(block.start), 4 * copy.size);
  }
}

void NativeCountWatch::finish() const {
  constexpr std::int32_t largest_count = 1000;
  for (const auto& [block, before, size] : std::span(copies_).first(count_)) {
    if (!block.is_alive()) continue;
    std::uint32_t& count_end = origin_numbered(block_at(block.address).info->origin).count_end;
    for (std::uint32_t index = 0; index < size; ++index) {
      const std::int32_t now = at<std::int32_t>(block.address + 4 * Address{index});
      if (now <= 0 || now > largest_count || before[index] <= 0 || now == before[index]) continue;
      if (is_dealloc_ && now == before[index] - 1) count_end = 4 * index + 4;
      if (!is_dealloc_ && count_end == 4 * index + 4)
        note_move(block,
                  {period_here(), function_.number, Clue::unexplained, 0, now - before[index]});
    }
  }
}

}  // namespace lifetime::snapshot
