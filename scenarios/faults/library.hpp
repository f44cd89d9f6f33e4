#pragma once

#include <dlpack/dlpack.h>

#include <memory>
#include <thread>
#include <vector>

#include "scenarios/faults/fault.hpp"

// The reference library: a small, correct implementation of DLPack, and the faults planted in it.

namespace lifetime::reference {

struct Array {
  /// Lets go of the memory when the last array or export that shares it is gone.
  std::shared_ptr<void> storage;
  std::byte* first_element = nullptr;
  DLDataType dtype{};
  std::vector<std::int64_t> shape;
  std::vector<std::int64_t> strides;
  bool read_only = false;
  bool is_imported = false;
  /// What the planted faults go by: how it was made, and its exports on the thread that made it.
  int views_deep = 0;
  int reimports_deep = 0;
  std::thread::id maker = std::this_thread::get_id();
  std::shared_ptr<int> export_token;
};

/// Call it once, before anything else.
void plant(Fault fault);
Fault planted();

/// Why the library cannot take the tensor; null if it can.
const char* objection_to(const DLTensor& tensor);
const char* objection_to(const DLManagedTensor& managed);
const char* objection_to(const DLManagedTensorVersioned& managed);

/// Takes a tensor that it has no objection to. It has released it if it throws std::bad_alloc.
template <class Managed>
Array adopt(Managed* managed);

/// Releases a tensor that it has an objection to.
template <class Managed>
void turn_down(Managed* managed);

/// Null if the struct cannot express the array.
template <class Managed>
Managed* export_array(Array& array);

/// Filled with zeros.
Array allocate(const DLTensor& prototype);
Array view_of(const Array& array);
Array copy_of(const Array& array);

/// Adds an axis of size 1, in place.
void unsqueeze(Array& array);
/// Gives the array fresh memory, in place.
void rebind(Array& array);

DLTensor describe(Array& array);

}  // namespace lifetime::reference
