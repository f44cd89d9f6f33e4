#pragma once

#include "harness/hosts/python/object.hpp"

namespace lifetime::python {

class PythonCaller : public Caller {
 public:
  explicit PythonCaller(const Object& bridge);

  /// Calls it with no arguments, or leaves an exception pending.
  Object invoke(Handle callable);

  bool can_call(Handle holder) override;
  Answer<Handle> call(Handle holder) override;
  Answer<Handle> share(Handle result) override;
  std::string freed_object_in(Handle result, const std::string& name) override;
  void visit_arrays(Handle result, const std::string& name, const ArrayVisitor& visit) override;
  Strings describe_failure(Handle exception) override;
  void uncover_numpy();

 private:
  Object sources_in(Handle holder) const;

  /// The package lifetime_check._calls.
  Object calls_;
  Object exports_of_;
  std::size_t header_size_;
  bool is_numpy_uncovered_ = false;
};

}  // namespace lifetime::python
