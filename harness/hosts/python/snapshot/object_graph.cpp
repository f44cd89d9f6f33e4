// Nothing here asks the interpreter, which may have crashed: objects are recognised by their types.

#include "harness/hosts/python/snapshot/object_graph.hpp"

#include <algorithm>

#include "harness/hosts/python/snapshot/entry_points.hpp"
#include "harness/hosts/python/snapshot/free_threading.hpp"
#include "harness/hosts/python/snapshot/members.hpp"
#include "harness/meters/snapshot/fault_guard.hpp"
#include "harness/meters/snapshot/origins.hpp"
#include "harness/meters/snapshot/unread_globals.hpp"

namespace lifetime::snapshot {
namespace {

constexpr std::size_t most_pending = 48;

std::uint16_t mark_of_place(Address place) {
  return static_cast<std::uint16_t>(hash_with(0, place) >> 48U);
}

/// Its instances have fields that only an extension knows.
bool is_native_type(Address type) {
  while (type != 0 && is_host_code(field_of(type, TypeField::dealloc)) && has_flag(type, heap_type))
    type = field_of(type, TypeField::base);
  const Address dealloc = type == 0 ? 0 : field_of(type, TypeField::dealloc);
  return dealloc != 0 && !is_host_code(dealloc) && !own_module().holds(dealloc);
}

bool may_be_lost(Address pointer) {
  const Block block = block_at(pointer);
  return block ? block.info->period != nobodys : mapping_range.holds(pointer);
}

/// A free-threaded build does not count some containers, whose references still count.
bool is_in_graph(Address object) {
  const std::int32_t count = count_of(object);
  return is_counted(count) || (count == not_counted && has_bit(object, tracked_bit));
}

Balance first_balance_of(Identity object) {
  const std::int32_t count = count_of(object.address);
  const std::int32_t collectors = has_bit(object.address, deferred_bit) ? 1 : 0;
  return {.object = object,
          .count = count,
          .traversed = collectors,
          .pointers = collectors,
          .last_count = count};
}

bool is_weak_reference(Address type) {
  for (; type != 0; type = field_of(type, TypeField::base)) {
    if (std::ranges::count(cpython.weak_reference_types, type) > 0) return true;
  }
  return false;
}

}  // namespace

ObjectGraph::ObjectGraph(const Memory& memory, std::vector<Range> other_modules, bool sees_objects)
    : memory_(memory), other_modules_(std::move(other_modules)), sees_objects_(sees_objects) {
  knowledge_.header_sizes.resize(memory.slot_count());
  by_slot_.resize(memory.slot_count());
  balances_.reserve(memory.slot_count() + last_balances().size() + (1U << 19U));
  memory.for_each_block([&](const Block& block) {
    if (block.info->kind == BlockKind::object) add_tracked_object(block);
  });
  tracked_count_ = balances_.size();
  count_roots();
  memory.for_each_block([&](const Block& block) {
    const Place kind = place_of(block);
    memory.for_each_word(block,
                         [&](Address place, Address value) { count_word(place, value, kind); });
  });
  count_pending_words();
  // An extension's `tp_traverse` may crash, and so may the one for what only looks like an object.
  for (std::size_t next = 0; next < balances_.size();) {
    survives([&] {
      while (next < balances_.size()) count_references(next++);
    });
  }
  count_pending_referents();
  erase_borrowed_pointers();
  if (sees_objects && memory.idle_stack().end != 0) {
    for (const Address frame : running_frames()) erase_stack_of(frame);
  }
  Memory::for_each_word(memory.idle_stack(), [&](Address, Address value) {
    if (const Balance* object = find(value))
      balances_[object - balances_.data()].is_on_idle_stack = true;
  });
}

const Balance* ObjectGraph::object_in(const Block& block) const {
  const std::uint32_t index = by_slot_[memory_.number_of(block)];
  return index == 0 ? nullptr : &balances_[index - 1];
}

[[gnu::always_inline]] inline const Balance* ObjectGraph::find(Address object) const {
  if (is_tracked(object)) {
    const Block block = memory_.allocated_block_at(object);
    const Balance* found = block ? object_in(block) : nullptr;
    return found && found->object.address == object ? found : nullptr;
  }
  const std::uint32_t index = old_objects_.get(object);
  return index == 0 ? nullptr : &balances_[index - 1];
}

inline void ObjectGraph::prefetch_object(Address address) const {
  if (const Block block = memory_.slot_at(address)) {
    memory_.prefetch_extent(block);
    __builtin_prefetch(&by_slot_[memory_.number_of(block)]);
  } else {
    old_objects_.prefetch(address);
    __builtin_prefetch(&at<char>(address));
  }
}

/// Without reading the object, so it may be another.
[[gnu::always_inline]] inline const Balance* ObjectGraph::known_object_near(Address address) const {
  const Block block = memory_.allocated_block_at(address);
  const std::uint32_t index =
      block ? by_slot_[memory_.number_of(block)] : old_objects_.get(address);
  return index == 0 ? nullptr : &balances_[index - 1];
}

Address ObjectGraph::type_of_dead_object_in(const Block& block) const {
  const auto start_of = [](const DeadObject& dead) { return dead.block.start; };
  const auto found = std::ranges::lower_bound(dead_objects_, block.start, {}, start_of);
  return found != dead_objects_.end() && found->block.start == block.start ? found->type : 0;
}

/// A type is the first of its own method resolution order.
bool ObjectGraph::is_type(Address address) {
  Address& recent = recent_types_[address / 16 % recent_types_.size()];
  if (address < page_size || address % 8 != 0) return false;
  if (recent == address) return true;
  if (!memory_.can_read(address, type_size + cpython.extra_header)) return false;
  const Address order = field_of(address, TypeField::mro);
  // The items of a tuple come after its hash, where it has one.
  const Address items = field_of(address_of(&PyTuple_Type), TypeField::basic_size);
  if (order % 8 != 0 || !memory_.can_read(order, items + 8) ||
      type_of(order) != address_of(&PyTuple_Type) || at<Address>(order + items) != address)
    return false;
  recent = address;
  return true;
}

bool ObjectGraph::is_object(Address address) {
  return has_count(address) && is_type(type_of(address));
}

void ObjectGraph::add_tracked_object(const Block& block) {
  for (Address header = 0; header <= 32 && header + object_header_size() <= block.info->size;
       header += 16) {
    const Address object = block.start + header;
    if (!is_object(object) || header_size(type_of(object)) != header) continue;
    const std::int32_t count = count_of(object);
    if (count == 0) return dead_objects_.push_back({block, type_of(object)});
    if (!is_counted(count)) knowledge_.further_roots.push_back(object);
    if (!is_in_graph(object)) return;
    knowledge_.header_sizes[memory_.number_of(block)] = static_cast<std::uint8_t>(header);
    balances_.push_back(first_balance_of(identity_in(block, object)));
    by_slot_[memory_.number_of(block)] = static_cast<std::uint32_t>(balances_.size());
    return;
  }
}

Balance* ObjectGraph::add_old_object(Address address) {
  const Address type = type_of(address);
  const bool is_static_type =
      has_flag(type, type_subclass) && is_type(address) && !has_flag(address, heap_type);
  if (has_flag(type, type_subclass) && !is_type(address)) return nullptr;
  if (has_flag(type, has_gc) && !is_static_type && !cpython.is_free_threaded()) {
    if (!memory_.is_old_data(address - gc_header_size, gc_header_size)) return nullptr;
    const Address next = next_in_gc_list(address);
    if (next != 0 && (!memory_.can_read(next, gc_header_size) ||
                      (at<Address>(next + 8) & ~Address{3}) != address - gc_header_size))
      return nullptr;
  }
  balances_.push_back(first_balance_of({address, 0}));
  old_objects_.set(address, static_cast<std::uint32_t>(balances_.size()));
  return &balances_.back();
}

/// An object from before the meters is found by the first pointer to it.
Balance* ObjectGraph::object_at(Address address) {
  if (const Balance* known = find(address)) return &balances_[known - balances_.data()];
  if (!memory_.is_old_data(address, object_header_size()) || is_tracked(address)) return nullptr;
  if (at<Address>(address) == 0 && type_of(address) == cpython.frame_type)
    dead_old_frames_.push_back(address);
  return is_in_graph(address) && is_object(address) ? add_old_object(address) : nullptr;
}

bool ObjectGraph::is_native(const Block& block) const { return place_of(block) == Place::native; }

ObjectGraph::Place ObjectGraph::place_of(const Block& block) const {
  if (const Balance* object = object_in(block))
    return is_native_type(type_of(object->object.address)) ? Place::native : Place::host;
  return block.info->kind == BlockKind::native || origin_numbered(block.info->origin).is_direct
             ? Place::native
             : Place::host;
}

inline void ObjectGraph::count_word(Address place, Address value, Place kind) {
  if (value >> heap_bits != heap_mark && !memory_.may_be_old_data(value)) return;
  prefetch_object(value);
  pending_words_.push_back({place, value, kind});
  if (pending_words_.size() == most_pending) count_pending_words();
}

std::vector<const Balance*> ObjectGraph::sorted_balances() const {
  std::vector<const Balance*> sorted;
  sorted.reserve(balances_.size());
  for (const Balance& tracked : std::span(balances_).first(tracked_count_))
    sorted.push_back(&tracked);
  old_objects_.for_each(
      [&](Address, std::uint32_t index) { sorted.push_back(&balances_[index - 1]); });
  std::ranges::inplace_merge(sorted, sorted.begin() + static_cast<std::ptrdiff_t>(tracked_count_),
                             {}, [](const Balance* one) -> Address { return one->object.address; });
  std::erase_if(sorted, [](const Balance* one) { return one->count == not_counted; });
  return sorted;
}

void ObjectGraph::count_pending_words() {
  for (const Word& word : pending_words_) {
    if (const Balance* object = known_object_near(word.value)) __builtin_prefetch(object);
  }
  for (const Word& word : pending_words_) count_pointer(word);
  pending_words_.clear();
}

void ObjectGraph::count_pointer(const Word& word) {
  const auto [place, value, kind] = word;
  if (kind == Place::checked_global && may_be_lost(value)) checked_globals_.push_back(place);
  // A type is in an integer as the key under which its base lists it.
  if (value == address_of(&PyLong_Type) && place % 8 == 0 && memory_.can_read(place, 24)) {
    if (const Address handle = pointer_in_int(place);
        (handle >> heap_bits == heap_mark || is_tracked(handle)) && !is_type(handle)) {
      knowledge_.further_roots.push_back(handle);
      count_pointer({place, handle, Place::native});
    }
  }
  // The lowest bits may be a tag.
  Balance* object = sees_objects_ ? object_at(value & ~Address{7}) : nullptr;
  // An instance may own a reference to its module, and point only to the module's state.
  if (!object && sees_objects_ && kind != Place::host) object = object_at(module_with_state(value));
  if (!object) {
    constexpr std::size_t most_retired = 4096;
    if (memory_.allocated_block_at(value)) return;
    const Block target = block_at(value);
    if (target && (!target.info->is_allocated() || target.info->kind == BlockKind::own) &&
        stale_targets_.size() < most_retired)
      stale_targets_.push_back(target.start);
    return;
  }
  ++object->pointers;
  // From 3.13 on the interpreter remembers recent functions, each beside its code.
  if (cpython.minor >= 13 && is_host_code(place) &&
      type_of(value & ~Address{7}) == cpython.function_type && memory_.is_old_data(place, 16) &&
      at<Address>(place + 8) == code_of_function(value & ~Address{7}))
    borrowed_.push_back({place, place + 16});
  if (kind == Place::host) {
    // Most objects are too small to be a type, and so need not be read.
    const Block block = block_at(value);
    if (value % 16 == 0 && block && room_of(block) >= type_size &&
        has_flag(type_of(value), type_subclass) &&
        (is_hash_of_subclass_key(place, value) || is_in_table_of_types(place, value)))
      borrowed_.push_back({place, place + 8});
    return;
  }
  ++object->native_pointers;
  object->native_places += mark_of_place(place);
  if (kind == Place::checked_global) object->is_shared = true;
}

/// A base lists its subclasses in a dict: the address as the hash and the key.
bool ObjectGraph::is_hash_of_subclass_key(Address place, Address value) const {
  if (!memory_.can_read(place, 24)) return false;
  const Address key = at<Address>(place + 8);
  return memory_.can_read(key, object_header_size() + 16) &&
         type_of(key) == address_of(&PyLong_Type) && pointer_in_int(key + type_offset) == value;
}

bool ObjectGraph::is_in_other_module(Address address) const {
  const auto module = std::ranges::upper_bound(other_modules_, address, {}, &Range::end);
  return module != other_modules_.end() && module->holds(address);
}

void ObjectGraph::count_roots() {
  for (const Range& root : memory_.roots()) {
    // Anonymous memory can adjoin a library's.
    for (Address start = root.start; start < root.end;) {
      const auto module = std::ranges::upper_bound(other_modules_, start, {}, &Range::end);
      const bool is_inside = module != other_modules_.end() && module->holds(start);
      const Address end = module == other_modules_.end() ? root.end
                          : is_inside                    ? std::min(root.end, module->end)
                                                         : std::min(root.end, module->start);
      const Place kind = !is_inside               ? Place::host
                         : is_checked_code(start) ? Place::checked_global
                                                  : Place::native;
      Memory::for_each_word(Range{start, end},
                            [&](Address place, Address value) { count_word(place, value, kind); });
      start = end;
    }
  }
}

void ObjectGraph::count_references(std::size_t holder) {
  constexpr std::size_t ahead = 8;
  __builtin_prefetch(
      &at<char>(balances_[std::min(holder + ahead, balances_.size() - 1)].object.address));
  const Address object = balances_[holder].object.address;
  const Address type = type_of(object);
  if (type == address_of(&PyModule_Type) ||
      (has_flag(type, type_subclass) && is_checked_code(field_of(object, TypeField::dealloc))))
    balances_[holder].is_shared = true;
  if (holder >= tracked_count_ && !has_flag(type, type_subclass | has_gc) &&
      is_in_other_module(object))
    balances_[holder].is_shared = true;
  // The dict of interned strings names it, but that reference is left out of its count.
  if (has_flag(type, unicode_subclass) && is_interned(object)) --balances_[holder].traversed;
  if (!can_traverse(object)) return;
  if (const Range unused = has_flag(type, list_subclass) ? unused_items(object) : Range{};
      unused.end != 0 && memory_.can_read(unused.start, unused.end - unused.start))
    borrowed_.push_back(unused);
  if (is_weak_reference(type)) borrowed_.push_back(referent_in(object));
  traverse_in_fork(object, [&](Address referent) {
    prefetch_object(referent);
    pending_referents_.push_back(referent);
    if (pending_referents_.size() == most_pending) count_pending_referents();
    return true;
  });
}

void ObjectGraph::count_pending_referents() {
  for (const Address referent : pending_referents_) {
    if (const Balance* object = known_object_near(referent)) __builtin_prefetch(object);
  }
  for (const Address referent : pending_referents_) {
    if (Balance* owned = object_at(referent)) {
      ++owned->traversed;
    } else if ((block_at(referent) || memory_.is_old_data(referent, 8)) &&
               !identity_of(referent).is_alive()) {
      dangling_.push_back(referent);
    }
  }
  pending_referents_.clear();
}

void ObjectGraph::erase_word(Address place, bool is_native) {
  const Balance* found =
      at<Address>(place) == 0 ? nullptr : find(untagged(at<Address>(place)) & ~Address{7});
  if (!found) return;
  Balance& object = balances_[found - balances_.data()];
  --object.pointers;
  if (is_native) {
    --object.native_pointers;
    object.native_places -= mark_of_place(place);
  }
  at<Address>(place) = 0;
}

/// Like the thread's own stack, it is older than any test and has what tests left there.
void ObjectGraph::erase_stack_of(Address frame) {
  std::vector<Address> variables;
  traverse(frame, [&](Address referent) { return variables.emplace_back(referent) != 0; });
  const Address first_slot = frame + field_of(cpython.frame_type, TypeField::basic_size) - 8;
  for (Address place = first_slot; place < end_of_frame(frame); place += 8) {
    const Balance* object = find(at<Address>(place));
    if (const auto named = std::ranges::find(variables, at<Address>(place));
        named != variables.end()) {
      variables.erase(named);
    } else if (object) {
      // It may be a reference all the same, but not if the count is explained without it.
      if (object->count >= object->pointers)
        balances_[object - balances_.data()].is_on_idle_stack = true;
      erase_word(place, false);
    }
  }
}

void ObjectGraph::erase_borrowed_pointers() {
  const auto erase_all = [&](Range range, bool is_native) {
    for (Address place = range.start; place + 8 <= range.end; place += 8)
      erase_word(place, is_native);
  };
  for (const Range& words : borrowed_) erase_all(words, false);
  for (const Address place : unread_globals_among(checked_globals_)) {
    erase_word(place, true);
    at<Address>(place) = 0;
  }
  // They are on a free list, and own nothing but perhaps some memory.
  for (const auto& [block, type] : dead_objects_)
    erase_all({block.start, block.start + block.info->size}, place_of(block) == Place::native);
  // Before 3.11, each function keeps the frame of its last call.
  for (const Address frame : cpython.minor < 11 ? dead_old_frames_ : std::vector<Address>{}) {
    const Range whole{frame + 16, end_of_frame(frame)};
    if (whole.start < whole.end && memory_.is_old_data(frame, whole.end - frame))
      erase_all(whole, false);
  }
  memory_.for_each_block([&](const Block& block) {
    const Origin& origin = origin_numbered(block.info->origin);
    if (origin.borrowed_type == 0 || origin.borrowing_offset + 8 > block.info->size) return;
    const Address place = block.start + origin.borrowing_offset;
    const Balance* object = find(at<Address>(place));
    if (object && type_of(object->object.address) == origin.borrowed_type) erase_word(place, true);
  });
}

}  // namespace lifetime::snapshot
