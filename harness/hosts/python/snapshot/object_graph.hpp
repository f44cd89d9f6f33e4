#pragma once

#include "harness/hosts/python/snapshot/count_log.hpp"
#include "harness/meters/snapshot/address_table.hpp"
#include "harness/meters/snapshot/reachability.hpp"

namespace lifetime::snapshot {

/// Every object of the process that has a count, and the pointers to it. It is made in a fork,
/// where it erases the words that are known to be no references.
class ObjectGraph {
 public:
  /// Without `sees_objects` it only finds the pointers that are kept in integers.
  ObjectGraph(const Memory& memory, std::vector<Range> other_modules, bool sees_objects);

  const HostKnowledge& knowledge() const { return knowledge_; }
  /// By address.
  std::vector<const Balance*> sorted_balances() const;
  /// Null if it is no object, or an immortal one.
  const Balance* object_in(const Block& block) const;
  /// Whether only an extension knows what its words are.
  bool is_native(const Block& block) const;
  /// 0 unless it has one that was deallocated.
  Address type_of_dead_object_in(const Block& block) const;
  /// Freed objects that a live one still owns a reference to.
  const std::vector<Address>& dangling() const { return dangling_; }
  /// Free slots that some word points to.
  const std::vector<Address>& stale_targets() const { return stale_targets_; }

 private:
  enum class Place : std::uint8_t { host, native, checked_global };

  struct DeadObject {
    Block block;
    Address type;
  };

  struct Word {
    Address place;
    Address value;
    Place kind;
  };

  const Balance* find(Address object) const;
  const Balance* known_object_near(Address address) const;
  bool is_type(Address address);
  bool is_object(Address address);
  void add_tracked_object(const Block& block);
  Balance* object_at(Address address);
  Balance* add_old_object(Address address);
  Place place_of(const Block& block) const;
  void count_word(Address place, Address value, Place kind);
  void count_pending_words();
  void count_pointer(const Word& word);
  void count_pending_referents();
  void prefetch_object(Address address) const;
  bool is_hash_of_subclass_key(Address place, Address value) const;
  bool is_in_other_module(Address address) const;
  void count_roots();
  void count_references(std::size_t holder);
  void erase_word(Address place, bool is_native);
  void erase_borrowed_pointers();
  void erase_stack_of(Address frame);

  const Memory& memory_;
  std::vector<Range> other_modules_;
  bool sees_objects_;
  HostKnowledge knowledge_;
  /// Those of the tracked heap come first, by address.
  std::vector<Balance> balances_;
  std::size_t tracked_count_ = 0;
  /// Indices into `balances_`, plus one: by the number of the slot, and by address.
  std::vector<std::uint32_t> by_slot_;
  AddressTable old_objects_;
  /// Those that point to a block of a period.
  std::vector<Address> checked_globals_;
  std::vector<Range> borrowed_;
  std::vector<DeadObject> dead_objects_;
  std::vector<Address> dead_old_frames_;
  std::vector<Address> dangling_;
  std::vector<Address> stale_targets_;
  /// The scan mostly waits for memory, so it asks for many objects before it looks at any.
  std::vector<Word> pending_words_;
  std::vector<Address> pending_referents_;
  std::array<Address, 1024> recent_types_{};
};

}  // namespace lifetime::snapshot
