#pragma once

#include <chrono>
#include <functional>
#include <map>

#include "harness/hosts/paths/path.hpp"
#include "harness/model/clause.hpp"

namespace lifetime {

/// An array in a result. It is exported for as long as it is being shown.
struct FoundArray {
  /// An expression that leads to it, such as "result[0]".
  std::string label;
  Layout layout;
  /// Its size is unknown and may be zero, so its address may be a made-up one.
  bool may_be_empty = false;
};

using ArrayVisitor = std::function<void(const FoundArray&)>;

/// How often a call is repeated to count references.
enum class Counting : std::uint8_t { never, briefly, past_any_cache };

/// What a host does with a user's function and its results. Outside loops, a call keeps spare
/// references to all that it may touch, until `count_references` has been asked.
class Caller {
 public:
  virtual ~Caller() = default;

  virtual bool can_call(Handle holder) = 0;
  /// A refusal has its exception for a value.
  virtual Answer<Handle> call(Handle holder) = 0;
  /// A holder of every export of every array in the result.
  virtual Answer<Handle> share(Handle result) = 0;

  /// The label of an object in the result that has been freed already, or nothing.
  virtual std::string freed_object_in(Handle result, const std::string& name) = 0;
  virtual void visit_arrays(Handle result, const std::string& name, const ArrayVisitor& visit) = 0;
  /// What is wrong with the references of the last call, which gave `result`.
  virtual Breach count_references(Handle result, const std::string& name, Counting counting) = 0;
  /// The exception in one line, and its traceback.
  virtual Strings describe_failure(Handle exception) = 0;

  /// The quickest call so far of each check on its own examples.
  std::map<const Importer*, std::chrono::nanoseconds> quickest;
};

}  // namespace lifetime
