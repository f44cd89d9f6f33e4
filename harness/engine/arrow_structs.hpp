#pragma once

#include <cstdint>

#include "harness/engine/path.hpp"

// The Arrow C data interface. A tensor is a primitive array inside one fixed-size list per
// further axis, and each array and schema of that chain is a blob, since children may be moved out.

namespace lifetime {

struct ArrowSchema {
  const char* format;
  const char* name;
  const char* metadata;
  std::int64_t flags;
  std::int64_t n_children;
  ArrowSchema** children;
  ArrowSchema* dictionary;
  void (*release)(ArrowSchema*);
  void* private_data;
};

struct ArrowArray {
  std::int64_t length;
  std::int64_t null_count;
  std::int64_t offset;
  std::int64_t n_buffers;
  std::int64_t n_children;
  const void** buffers;
  ArrowArray** children;
  ArrowArray* dictionary;
  void (*release)(ArrowArray*);
  void* private_data;
};

bool arrow_carries(const Tensor& tensor);

ArrowSchema lend_arrow_schema(Lender& lender);
ArrowArray lend_arrow_array(Lender& lender);

/// The values of the first primitive array in the tree, as one axis. Empty for other types.
std::optional<Layout> layout_of_arrow(const ArrowSchema& schema, const ArrowArray& array);

/// The buffers of all arrays in the tree that have elements, up to 64 of each.
std::vector<const void*> buffers_of_arrow(const ArrowArray* root);

}  // namespace lifetime
