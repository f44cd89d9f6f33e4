#pragma once

#include <array>
#include <bit>

#include "harness/hosts/host.hpp"

// All that passes between the engine and a managed runtime. Message.java and Message.cs mirror it.

namespace lifetime {

/// Each names the fields of the message that it reads, and then those that it writes.
enum class Request : std::uint8_t {
  /// Loads the adapter. -> value: the number of declarations
  open,
  /// value: its index -> text: a keyword, a space, and what is declared
  declaration,
  /// value: the entry; layout, whose address may be 0 for zeros; key -> tensor, address: the
  /// array's
  import_array,
  /// value: the entry; layout; key: the deleter's context -> tensor
  import_blob,
  /// tensor -> tensor
  view,
  /// tensor; value: the operation
  operate,
  /// tensor
  drop,
  /// tensor -> layout; for an export, that of one byte at its address
  describe,
  /// key -> address: where the array is now, or 0 once it is dead
  find_array,
  /// value: whether to overwrite what it frees -> value: whether the runtime has collected by
  /// itself since the last request; key: the bytes that are still alive
  collect,
  /// -> value
  count,
  /// layout -> tensor
  make,
  /// tensor; value: the entry -> tensor: the export, which is numbered like a tensor
  export_tensor,
  /// tensor: an export
  release,
  /// tensor, which is let go of without being closed
  forget,
  enter_scope,
  leave_scope,
  /// value: a GCHandle to an array, which is known by `key` from now on
  follow_array,
};

/// On the last two, `text` says why.
enum class Reply : std::uint8_t { done, failed, unsupported };

struct Message {
  static constexpr std::size_t highest_rank = 80;

  Request request{};
  std::int64_t tensor = 0;
  std::int64_t value = 0;
  std::int64_t key = 0;
  /// From here on, the layout; `text` has its dtype, and strides count elements.
  std::int64_t address = 0;
  std::int64_t rank = 0;
  std::array<std::int64_t, highest_rank> shape{};
  std::array<std::int64_t, highest_rank> strides{};
  std::array<char, 512> text{};

  void set_layout(const Tensor& described, const void* data);
  std::string words() const;
};

/// A managed runtime, as its entry point hands it over.
class Bridge {
 public:
  virtual ~Bridge() = default;

  /// May be called on any thread that has `entered`.
  virtual Reply send(Message& message) = 0;
  virtual void entered(const Work& work) { work(); }

  /// For a request that may not fail: ends the worker if it does.
  Message insist(Message message);

  /// Empty if the adapter cannot tell.
  std::optional<Layout> describe(Handle tensor);
  /// 0 if the adapter cannot tell.
  std::int64_t address_of(Handle tensor);
};

/// Of the managed array that stands for the tensor. A shape that is wrong gets one element.
inline std::int64_t array_length(const Tensor& tensor) {
  return element_count(tensor.shape).value_or(1);
}

inline Handle as_handle(std::int64_t number) { return std::bit_cast<Handle>(number); }
inline std::int64_t as_number(const void* pointer) { return std::bit_cast<std::int64_t>(pointer); }

}  // namespace lifetime
