// Whatever tensor is accepted can be described without overflow, and its dtype's name reads back.

#include "harness/model/tensor.hpp"

#include <cstdlib>

#include "harness/model/tags.hpp"

extern "C" int LLVMFuzzerTestOneInput(const std::uint8_t* data, std::size_t size) {
  using namespace lifetime;
  const std::string_view input(reinterpret_cast<const char*>(data), size);
  Tensor tensor;
  try {
    tensor = parse_tensor(input);
  } catch (const InputError&) {
    return 0;
  }
  if (parse_dtype(dtype_name(tensor.dtype)) != tensor.dtype) std::abort();
  if (describe(tensor).empty() || (!byte_range(tensor) && tags_of(tensor).empty())) std::abort();
  return 0;
}
