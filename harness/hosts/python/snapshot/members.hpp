#pragma once

#include <algorithm>
#include <span>

#include "harness/hosts/python/snapshot/count_log.hpp"
#include "harness/hosts/python/snapshot/free_threading.hpp"
#include "harness/meters/snapshot/fault_guard.hpp"
#include "harness/meters/snapshot/origins.hpp"
#include "harness/meters/snapshot/tracked_heap.hpp"

// What an object holds. An extension's `tp_traverse` may fail in a state that the collector hardly
// ever meets, so only a fork calls it.

namespace lifetime::snapshot {

/// Its first words, from its type on.
inline std::span<const Address> fields_in(Address object) {
  constexpr Address most_read = 256;
  const Address size = std::min(field_of(type_of(object), TypeField::basic_size), most_read);
  // The header of a string is shorter than its type says.
  const bool is_string = has_flag(type_of(object), unicode_subclass);
  return {&type_of(object), is_string ? 1 : (size - type_offset) / 8};
}

inline bool may_be_object(const Block& block, Address word) {
  return block && block.info->kind == BlockKind::object && block.info->is_allocated() &&
         word - block.start <= 32 && word % 16 == 0;
}

/// Then its count can be read, but nothing else.
inline bool may_be_object(Address word) {
  const Block block = block_at(word);
  return block ? may_be_object(block, word) : word > page_size && last_balance_at(word);
}

/// Whether all of its `tp_traverse` is the interpreter's code.
inline bool is_traversed_by_host(Address object) {
  for (Address type = type_of(object); type != 0; type = field_of(type, TypeField::base)) {
    const Address code = field_of(type, TypeField::traverse);
    if (code != 0 && !is_host_code(code)) return false;
  }
  return true;
}

/// Among the words, and in the first of the tables that they point to. False once `visit` is.
template <class Visit>
bool visit_possible_objects(std::span<const Address> words, int depth, Visit& visit) {
  constexpr std::uint32_t most_read = 64;
  return std::ranges::all_of(words, [&](Address word) {
    if (may_be_object(word)) return static_cast<bool>(visit(word));
    // Another thread may free a block meanwhile, but the first page of a slot stays.
    const Block table = depth == 0 ? Block{} : block_at(word);
    if (!table || !table.info->is_allocated() || table.start != word) return true;
    return visit_possible_objects({&at<Address>(word), std::min(table.info->size / 8, most_read)},
                                  depth - 1, visit);
  });
}

/// As `traverse`, unless another thread could change the object meanwhile. If the host does not
/// traverse it, `visit` gets what only may be an object.
template <class Visit>
void look_into(Address object, Visit visit) {
  const ContainerLock lock(object);
  if (!lock.keeps_it_still() || !can_traverse(object)) return;
  if (is_traversed_by_host(object)) {
    traverse(object, visit);
  } else {
    visit_possible_objects(fields_in(object).subspan(1), 1, visit);
  }
}

/// As `traverse`, as far as that gets without a crash.
template <class Visit>
void traverse_in_fork(Address object, Visit visit) {
  if (is_traversed_by_host(object)) return traverse(object, visit);
  survives([&] { traverse(object, visit); });
}

}  // namespace lifetime::snapshot
