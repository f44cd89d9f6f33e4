#pragma once

#include "harness/hosts/python/object.hpp"

namespace lifetime::python {

class PythonCaller : public Caller {
 public:
  PythonCaller(Host& host, const Object& bridge);

  /// Calls it with no arguments, or leaves an exception pending. A call that uses its argument up
  /// is not `repeatable`.
  Object invoke(Handle callable, bool repeatable);

  bool can_call(Handle holder) override;
  Answer<Handle> call(Handle holder) override;
  Answer<Handle> share(Handle result) override;
  std::string freed_object_in(Handle result, const std::string& name) override;
  void visit_arrays(Handle result, const std::string& name, const ArrayVisitor& visit) override;
  Breach count_references(Handle result, const std::string& name, Counting counting) override;
  Strings describe_failure(Handle exception) override;

 private:
  void uncover_numpy();

  Host& host_;
  /// The package lifetime_check._calls.
  Object calls_;
  Object exports_of_;
  std::size_t header_size_;
  /// Of the last call outside a loop.
  Object census_;
  std::string robbed_argument_;
  bool is_repeatable_ = false;
  bool is_numpy_uncovered_ = false;
};

}  // namespace lifetime::python
