#pragma once

#include <functional>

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
  /// If it could not be exported, what that raised; then it has no layout.
  std::string failure;
};

using ArrayVisitor = std::function<void(const FoundArray&)>;

/// What a host does with a user's function and its results.
class Caller {
 public:
  virtual ~Caller() = default;

  /// To call a holder that has iterators or streams in it is to take their first items.
  virtual bool can_call(Handle holder) = 0;
  /// A refusal has its exception for a value.
  virtual Answer<Handle> call(Handle holder) = 0;
  /// A holder of every export of every array in the result.
  virtual Answer<Handle> share(Handle result) = 0;

  /// The label of an object in the result that has been freed already, or nothing.
  virtual std::string freed_object_in(Handle result, const std::string& name) = 0;
  virtual void visit_arrays(Handle result, const std::string& name, const ArrayVisitor& visit) = 0;
  /// The exception in one line, and its traceback.
  virtual Strings describe_failure(Handle exception) = 0;

  /// Unlike a loop, a snapshot's run takes the items of iterators.
  bool is_in_snapshot = false;
};

}  // namespace lifetime
