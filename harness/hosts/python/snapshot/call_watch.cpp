#include "harness/hosts/python/snapshot/call_watch.hpp"

#include <algorithm>
#include <span>

#include "harness/hosts/python/snapshot/api_results.hpp"
#include "harness/hosts/python/snapshot/members.hpp"
#include "harness/meters/snapshot/memory_map.hpp"
#include "harness/meters/snapshot/origins.hpp"
#include "harness/meters/snapshot/tracked_heap.hpp"

namespace lifetime::snapshot {
namespace {

constexpr std::uint32_t calls_with_shared_objects = 3;
constexpr std::uint32_t calls_with_nested_objects = 64;
constexpr int most_visits = 40;
constexpr std::size_t most_fields = 8;

constinit std::array<Identity, 8> last_results{};
constinit std::size_t result_count = 0;

/// The members of these are the whole program.
bool is_namespace(Address object) {
  const Address type = type_of(object);
  return has_flag(type, type_subclass) || type == address_of(&PyModule_Type);
}

bool has_hidden_fields(Address object) {
  return !can_traverse(object) && !is_namespace(object) &&
         (has_flag(type_of(object), heap_type) ||
          !is_host_code(field_of(type_of(object), TypeField::dealloc)));
}

/// With the blocks that they point to, as far as a few of those go.
std::uint64_t sum_of_words(std::span<const Address> words, int depth) {
  constexpr std::size_t most_followed = 32;
  std::uint64_t sum = 0;
  for (const Address word : words) sum = std::rotl(sum, 7) + word;
  for (const Address word : words.first(depth == 0 ? 0 : std::min(words.size(), most_followed))) {
    // Another thread may free a block meanwhile, but the first page of a slot stays.
    const Block block = block_at(word);
    if (block && block.info->is_allocated() && block.info->kind != BlockKind::object)
      sum +=
          sum_of_words({&at<Address>(block.start), std::min(block.info->size / 8, 64U)}, depth - 1);
  }
  return sum;
}

/// Large ones are compared around a function's first calls only.
bool can_afford_globals_of(const NativeFunction& function) {
  constexpr Address in_any_call = Address{64} << 10;
  constexpr Address in_all_calls = Address{8} << 20;
  const Address size = function.globals.end - function.globals.start;
  return size <= in_any_call || (function.compared_bytes += size) <= in_all_calls;
}

bool holds(Address holder, Address object) {
  if (holder == 0 || holder == object || count_of(holder) <= 0) return false;
  if (std::ranges::count(fields_in(holder), object) > 0) return true;
  if (is_namespace(holder)) return false;
  bool is_found = false;
  look_into(holder, [&, visits = 0](Address referent) mutable {
    is_found = is_found || referent == object;
    return !is_found && ++visits < most_visits;
  });
  return is_found;
}

}  // namespace

CallWatch::CallWatch(const NativeFunction& function, const Signature& signature,
                     const Arguments& given)
    : function_(function),
      room_(function.calls_in_period <= calls_with_nested_objects ? most_visits : 6) {
  for (unsigned i = 0; i < 3; ++i) {
    if ((signature.objects >> i & 1U) != 0) add(given[i], 0);
  }
  if (signature.vector != 0) {
    std::size_t length = length_of_vector(signature, given);
    if (const Address names = signature.has_keywords ? given[signature.vector + 2] : 0)
      length += PyTuple_Size(as_object(names));
    for (std::size_t i = 0; i < std::min(length, room_); ++i)
      add(at<Address>(given[signature.vector] + 8 * i), 0);
  }
  arguments_ = size_;
  if ((signature.objects & 1U) != 0) receiver_ = given[0];
  for (const Address constant : cpython.constants) add(constant, 0);
  const bool is_wide = room_ == most_visits;
  // The receiver comes last, since it may be a container that would take all the room.
  for (std::size_t i = 0; i < size_ && size_ < room_; ++i) {
    const Address holder = watched_[i < arguments_ ? arguments_ - 1 - i : i].object.address;
    // Another thread may free what is no argument.
    if (i >= arguments_ && !is_alone_with_objects()) break;
    if (i >= arguments_ && watched_[i].holder != 0 && !is_traversed_by_host(watched_[i].holder))
      continue;
    if (!is_wide && type_of(holder) != address_of(&PyTuple_Type)) continue;
    if (is_namespace(holder)) continue;
    look_into(holder, [&, visits = 0](Address referent) mutable {
      add(referent, holder);
      return size_ < room_ && ++visits < most_visits;
    });
  }
  first_field_ = size_;
  room_ = size_ + most_fields;
  if (is_wide && receiver_ != 0) add_fields_of(receiver_);
  fields_end_ = size_;
  // Such as an array's dtype.
  for (std::size_t i = 0; is_wide && i < arguments_; ++i) {
    if (watched_[i].object.address != receiver_) add_fields_of(watched_[i].object.address);
  }
  room_ = size_ + last_results.size() + 1;
  // A call may reach these by ways that only the extension knows.
  const auto add_if_alive = [&](Identity object) {
    if (object.address != 0 && object.is_alive()) add(object.address, 0);
  };
  if (is_wide) std::ranges::for_each(last_results, add_if_alive);
  if (function.calls_in_period > calls_with_shared_objects || !watches_shared_objects) {
    add_if_alive(std::bit_cast<Identity>(function.suspect));
  } else {
    if (can_afford_globals_of(function)) state_sum_ = sum_of_state();
    shared_ = shared_objects();
    shared_counts_.reserve(shared_->size());
    for (const Identity& object : *shared_) shared_counts_.push_back(count_of(object.address));
  }
  if (is_wide) given_list_ = open_given_objects();
  heap_turns_ = this_thread.heap_turns;
  first_new_block_ = newest_count;
  others_objects_ = objects_made - this_thread.objects_made;
}

void CallWatch::add(Address object, Address holder) {
  if (object == 0 || size_ == room_ || !is_counted(count_of(object)) || is_watched(object)) return;
  const Block block = block_at(object);
  if (block) block.info->is_exposed = true;
  watched_[size_++] = {identity_in(block, object), count_of(object), holder};
}

/// Only the extension knows which words are objects, so nothing but their counts may be read.
void CallWatch::add_fields_of(Address holder) {
  if (!has_hidden_fields(holder)) return;
  for (const Address field : fields_in(holder).subspan(1)) {
    if (may_be_object(field)) add(field, holder);
  }
}

bool CallWatch::is_watched(Address object) const {
  return std::ranges::any_of(std::span(watched_).first(size_),
                             [&](const Watched& one) { return one.object.address == object; });
}

std::int32_t CallWatch::new_pointers_to(const Watched& watched, Address result) const {
  const Address object = watched.object.address;
  const std::uint32_t end = newest_count;
  // They cannot all be looked at, and those of another thread are not listed.
  if (end - first_new_block_ > newest_blocks.size() ||
      objects_made - this_thread.objects_made != others_objects_)
    return INT32_MAX;
  std::int32_t pointers = 0;
  for (std::uint32_t number = first_new_block_; number != end; ++number) {
    const Block block = block_at(newest_blocks[number % newest_blocks.size()]);
    if (!block.info->is_allocated()) continue;
    const std::span words(&at<Address>(block.start),
                          std::min<Address>(block.info->size, page_size) / 8);
    pointers += static_cast<std::int32_t>(std::ranges::count(words, object));
  }
  if (pointers > 0) return pointers;
  const auto has_it_now = [&](const Watched& argument) {
    return argument.object.address != watched.holder && argument.object.is_alive() &&
           holds(argument.object.address, object);
  };
  return holds(result, object) ||
         std::ranges::any_of(std::span(watched_).first(arguments_), has_it_now);
}

std::uint64_t CallWatch::sum_of_state() const {
  const auto [start, end] = function_.globals;
  std::uint64_t sum = 0;
  for (Address place = start / 8 * 8; place + 8 <= end; place += 8)
    sum += at<Address>(place) ^ place;
  return sum + (receiver_ == 0 ? 0 : sum_of_words(fields_in(receiver_), 2));
}

bool CallWatch::has_changed_nothing_else(Address object, Address result) const {
  const auto is_level = [&](const Watched& other) {
    const Address address = other.object.address;
    return address == object || count_of(address) - (address == result ? 1 : 0) == other.count;
  };
  return state_sum_ && this_thread.heap_turns == heap_turns_ &&
         std::ranges::all_of(std::span(watched_).first(size_), is_level) &&
         sum_of_state() == state_sum_;
}

void CallWatch::note(const Watched& watched, Address result) const {
  const Address object = watched.object.address;
  const std::int32_t change = count_of(object) - watched.count - (object == result ? 1 : 0);
  if (object == result && change == 0 && is_constant(object))
    function_.returns_owned_constants = true;
  if (change == 0 || (watched.count != 0 && !is_counted(watched.count)) ||
      !watched.object.is_in_place())
    return;
  Move move{period_here(), function_.number, Clue::unexplained, this_thread.call_depth, change};
  const std::int32_t stored = change > 0 ? new_pointers_to(watched, result) : 0;
  if (change > 0 ? stored >= change
                 : watched.holder != 0 && (!identity_of(watched.holder).is_alive() ||
                                           !holds(watched.holder, object))) {
    move.clue = Clue::explained;
  } else if ((!is_constant(object) || (object == result && change == -1)) &&
             has_changed_nothing_else(object, result)) {
    move.clue = Clue::nothing_else_changed;
  } else {
    move.change -= stored;
  }
  if (move.clue != Clue::explained && !is_watched(object)) function_.suspect = watched.object.key();
  note_move(watched.object, move);
}

/// Such as a borrowed argument that was put into a new tuple, or made the base of an array.
void CallWatch::note_unowned_items(Address result) const {
  if (count_of(result) != 1 || is_namespace(result)) return;
  auto note_if_unowned = [&, visits = 0](Address item) mutable {
    for (const auto& [object, count, holder] : std::span(watched_).first(size_)) {
      if (object.address == item && count_of(item) == count && !is_constant(item) &&
          (holder == 0 || (identity_of(holder).is_alive() && holds(holder, item))))
        note_move(object,
                  {period_here(), function_.number, Clue::unexplained, this_thread.call_depth, -1});
    }
    return ++visits < most_visits;
  };
  if (can_traverse(result)) {
    look_into(result, note_if_unowned);
  } else if (has_hidden_fields(result)) {
    std::ranges::for_each(fields_in(result).subspan(1), note_if_unowned);
  }
}

/// An object that the call has found by ways of its own, and whose count is still as last read.
void CallWatch::note_old_result(Address result) const {
  const Block block = block_at(result);
  if (block && block.info->period == period_here()) return;
  const Balance* before = last_balance_at(result);
  if (before && !before->is_shared && before->object.is_in_place() && !is_constant(result) &&
      before->last_count == count_of(result)) {
    note_move(before->object,
              {period_here(), function_.number, Clue::unexplained, this_thread.call_depth, -1});
  }
}

/// Such as the old value that a setter has overwritten.
void CallWatch::note_replaced_fields(Address result) const {
  for (const auto& [object, count, holder] :
       std::span(watched_).first(fields_end_).subspan(first_field_)) {
    if (object.is_alive() && count_of(object.address) == count && object.address != result &&
        !holds(holder, object.address) && !holds(result, object.address))
      note_move(object, {period_here(), function_.number, Clue::pointer_dropped,
                         this_thread.call_depth, 1});
  }
}

void CallWatch::note_given_objects(Address result) const {
  const auto address_in = [](const Identity& one) -> Address { return one.address; };
  for (const auto& [object, count] : close_given_objects(given_list_)) {
    const bool is_shared =
        shared_ && std::ranges::binary_search(*shared_, address_in(object), {}, address_in);
    if (!is_shared && !is_watched(object.address) && object.is_alive())
      note({object, count, 0}, result);
  }
}

void CallWatch::note_new_result(Address result) const {
  const Block block = block_at(result);
  const std::int32_t count = count_of(result);
  if (!block || count == 1 || !is_counted(count) ||
      origin_numbered(block.info->origin).call != function_.number)
    return;
  note_move(identity_in(block, result),
            {period_here(), function_.number, Clue::made_with_more, 0, count - 1});
}

void CallWatch::finish(Address result) const {
  for (const Watched& watched : std::span(watched_).first(size_)) note(watched, result);
  for (std::size_t i = 0; i < shared_counts_.size(); ++i) {
    const Identity& object = (*shared_)[i];
    if ((count_of(object.address) != shared_counts_[i] || object.address == result) &&
        !is_watched(object.address))
      note({object, shared_counts_[i], 0}, result);
  }
  if (given_list_ != 0) note_given_objects(result);
  note_replaced_fields(result);
  if (result == 0 || is_watched(result)) return;
  if (given_list_ != 0) {
    note_unowned_items(result);
    note_old_result(result);
  }
  note_new_result(result);
  if (const Block block = block_at(result); block && block.info->origin != 0)
    last_results[result_count++ % last_results.size()] = identity_in(block, result);
}

DeallocWatch::DeallocWatch(const NativeFunction& function, Address object) : function_(function) {
  // The collector may run in any later test.
  const Block own = block_at(object);
  period_ = own && own.info->period != nobodys ? own.info->period : period_here();
  if (period_ == nobodys) return;
  if (const Address type = type_of(object); function.owes_type && has_flag(type, heap_type)) {
    type_ = identity_of(type);
    count_ = count_of(type);
  }
  for (const Address field : fields_in(object).subspan(1)) {
    const Block block = block_at(field);
    if (may_be_object(block, field) && field_count_ < fields_.size())
      fields_[field_count_++] = {identity_in(block, field), count_of(field)};
  }
}

void DeallocWatch::finish() const {
  const auto note_if_left = [&](Identity object, std::int32_t count, Clue clue) {
    if (is_counted(count) && object.is_alive() && count_of(object.address) >= count)
      note_move(object, {period_, function_.number, clue, 0, 1});
  };
  note_if_left(type_, count_, Clue::kept_by_dealloc);
  for (const auto& [object, count] : std::span(fields_).first(field_count_))
    note_if_left(object, count, Clue::pointer_dropped);
}

}  // namespace lifetime::snapshot
