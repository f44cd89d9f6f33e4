#pragma once

#include <array>
#include <string>
#include <vector>

#include "harness/meters/snapshot/observed.hpp"

// The border between Python and the checked extensions. It knows which native call is running.

namespace lifetime::snapshot {

/// Which of a native function's arguments are objects, and what it returns.
struct Signature {
  /// A bit for each.
  std::uint8_t objects = 1;
  bool returns_object = true;
  /// The argument that is an array of objects, with its length behind it; or 0.
  std::uint8_t vector = 0;
  /// The names of keyword arguments follow the length, and their values the array.
  bool has_keywords = false;
  bool is_dealloc = false;
  /// Where several functions have the same code: the argument that tells them apart.
  std::uint8_t selector = 0;
  /// The second is a tuple of arguments. With keywords, a dict of them follows.
  bool has_tuple = false;
  /// A bit for each of the objects that Python code can choose as it likes.
  std::uint8_t chosen = 0;
  /// Either of the first two may be the instance.
  bool is_symmetric = false;
  /// Python code can bring the call about at will, and it fails with NULL or -1.
  bool is_ordinary = true;
  /// NULL without an exception is the end of an iteration.
  bool may_end = false;
  /// It returns a number of 64 bits, and not a status.
  bool returns_hash = false;
  /// It is a function object's vectorcall, which a bound method of the same library may call.
  bool is_dispatcher = false;
};

using Arguments = std::array<Address, 5>;

/// A vectorcall's count has a flag in its top bit, and binding tools put their own beside that.
inline std::size_t length_of_vector(const Signature& signature, const Arguments& given) {
  return static_cast<std::uint32_t>(given[signature.vector + 1]);
}

struct NativeFunction {
  std::uint32_t number = 0;
  std::string name;
  Address code = 0;
  /// It is the deallocator of a type whose instances own a reference to it.
  bool owes_type = false;
  Period last_period = nobodys;
  std::uint32_t calls_in_period = 0;
  /// Its library, and the writable memory of that.
  Range module;
  Range globals;
  /// How much of that has been compared around its calls.
  mutable Address compared_bytes = 0;
  /// It has been seen to return None or the like with a reference.
  mutable bool returns_owned_constants = false;
  /// The key of the last object, other than an argument, whose count it has moved without a reason.
  mutable Address suspect = 0;
};

struct NativeCall {
  const NativeFunction& function;
  const Signature& signature;
  Arguments given;
  const void* wrapped;

  /// Makes it over the border, with these arguments.
  Address make(const Arguments& arguments) const;
};

/// It is told of each call in a period that Python code makes, and not other native code.
class CallObserver {
 public:
  /// True makes the call return NULL at once.
  virtual bool before(const NativeCall& call) = 0;
  virtual void after(const NativeCall& call, Address result) = 0;

 protected:
  ~CallObserver() = default;
};

inline constinit CallObserver* call_observer = nullptr;

/// From 1.
const NativeFunction& function_numbered(std::uint32_t number);

/// Wraps the function that `pointer` points to. `selected_by` is the value of its selector, if it
/// has one of its own.
void wrap(Address& pointer, const Signature& signature, const std::string& name,
          Address selected_by = 0, bool owes_type = false);

/// Calls are followed in their effect on reference counts.
void watch_counts_at_border();
void stop_watching_counts_at_border();
/// Only so many calls of a function are, in each period.
inline constinit std::uint32_t most_watched_calls = UINT32_MAX;

/// Before objects can be freed unseen.
void forget_suspects();

/// The functions that were called in a period since this was last asked, in order.
std::vector<std::uint32_t> take_called_functions();

/// The names of all that Python code can call at will.
std::vector<std::string> ordinary_functions();

/// The names of those whose calls cannot be seen.
std::vector<std::string> unwrapped_functions();

}  // namespace lifetime::snapshot
