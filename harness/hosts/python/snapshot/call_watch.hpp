#pragma once

#include <array>
#include <memory>
#include <optional>
#include <vector>

#include "harness/hosts/python/snapshot/border.hpp"
#include "harness/hosts/python/snapshot/count_log.hpp"

// Notes which counts a native call has moved. That proves nothing, since the call may have stored
// or dropped a pointer too. It tells whom to blame for a miscount that a snapshot proves.

namespace lifetime::snapshot {

class CallWatch {
 public:
  /// Reads the counts of the arguments and of what they hold. A function's first calls in a period
  /// are watched more widely, since a loop may make millions more.
  CallWatch(const NativeFunction& function, const Signature& signature, const Arguments& given);

  /// For the objects that the C API gives the call; 0 if they are not watched.
  std::uint32_t given_list() const { return given_list_; }

  /// `result` is 0 if the call has given no object.
  void finish(Address result) const;

 private:
  struct Watched {
    Identity object;
    std::int32_t count;
    /// The one that it was found in, or 0 for an argument.
    Address holder;
  };

  void add(Address object, Address holder);
  void add_fields_of(Address holder);
  bool is_watched(Address object) const;
  std::int32_t new_pointers_to(const Watched& watched, Address result) const;
  std::uint64_t sum_of_state() const;
  bool has_changed_nothing_else(Address object, Address result) const;
  void note(const Watched& watched, Address result) const;
  void note_unowned_items(Address result) const;
  void note_replaced_fields(Address result) const;
  void note_given_objects(Address result) const;
  void note_old_result(Address result) const;
  void note_new_result(Address result) const;

  const NativeFunction& function_;
  std::size_t room_;
  std::size_t size_ = 0;
  std::size_t arguments_ = 0;
  /// Those of the watched that are fields of the receiver.
  std::size_t first_field_ = 0;
  std::size_t fields_end_ = 0;
  std::array<Watched, 57> watched_;
  std::uint32_t given_list_ = 0;
  std::uint32_t heap_turns_ = 0;
  std::uint32_t first_new_block_ = 0;
  std::uint32_t others_objects_ = 0;
  Address receiver_ = 0;
  std::optional<std::uint64_t> state_sum_;
  std::shared_ptr<const std::vector<Identity>> shared_;
  std::vector<std::int32_t> shared_counts_;
};

/// A deallocator has to give back what its object owns: its fields, and its type if that is on the
/// heap.
class DeallocWatch {
 public:
  DeallocWatch(const NativeFunction& function, Address object);
  void finish() const;

 private:
  const NativeFunction& function_;
  Identity type_{};
  std::int32_t count_ = 0;
  Period period_ = nobodys;
  std::size_t field_count_ = 0;
  std::array<std::pair<Identity, std::int32_t>, 8> fields_;
};

}  // namespace lifetime::snapshot
