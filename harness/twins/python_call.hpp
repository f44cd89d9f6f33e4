#pragma once

#include <optional>
#include <vector>

#include "harness/hosts/python/snapshot/border.hpp"
#include "harness/hosts/python/snapshot/cpython.hpp"

namespace lifetime::snapshot {

/// A native call as Python code would write it, whatever its signature is.
class PythonCall {
 public:
  /// It makes no object.
  explicit PythonCall(const NativeCall& call);

  /// What Python code cannot replace, such as `self` or the module; or 0.
  Address bound() const { return bound_; }
  const std::vector<Address>& arguments() const { return arguments_; }
  /// Names and values.
  const std::vector<std::pair<Address, Address>>& keywords() const { return keywords_; }
  /// The bound object, the arguments and the values of the keywords.
  std::vector<Address> objects() const;

  /// A hash of their types, and of those of their first items.
  std::uint64_t shape() const;

  /// Makes the call with a tuple and a dict of others. It has as many as before, unless the
  /// function takes any number.
  Address make_with(PyObject* arguments, PyObject* keywords) const;

 private:
  const NativeCall& call_;
  Address bound_ = 0;
  /// Where the signature has the arguments one by one.
  std::vector<std::size_t> places_;
  std::vector<Address> arguments_;
  std::vector<std::pair<Address, Address>> keywords_;
};

}  // namespace lifetime::snapshot
