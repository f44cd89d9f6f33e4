#pragma once

#include "harness/hosts/python/object.hpp"

namespace lifetime::python {

/// The buffer format of a dtype, or null.
const char* letters_for(DType dtype);
DType dtype_of(const Py_buffer& view);

/// Describes the blob for `__array_interface__`. `type` is as in "<f4".
Object array_interface_of(const Blob& blob, const std::string& type);
/// Empty if NumPy has no such dtype.
std::string array_type_of(DType dtype);

/// The manners of a source that has DLPack, the buffer protocol and `__array_interface__` at once.
std::vector<Manner> versatile_manners();
bool is_versatile(Manner manner);

/// Makes objects that have the buffer protocol. The blob is released when its object dies; each
/// acquire and release of a Py_buffer in between is recorded too.
class BufferSources {
 public:
  explicit BufferSources(const Object& bridge);

  Object lend(Lender& lender) const;
  /// Each `__dlpack__` of such a source lends a blob of its own.
  Object lend_versatile(Lender& lender, Manner manner, bool offers_versioned) const;

 private:
  Object type_;
  Object versatile_type_;
};

}  // namespace lifetime::python
