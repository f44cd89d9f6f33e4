#include "harness/hosts/python/numpy_allocator.hpp"

#include <array>
#include <cstdlib>

namespace lifetime::python {
namespace {

/// Laid out as version 1 of PyDataMem_Handler.
struct MemoryHandler {
  std::array<char, 127> name{"lifetime_check"};
  std::uint8_t version = 1;
  void* context = nullptr;
  void* (*allocate)(void*, std::size_t) = [](void*, std::size_t size) { return std::malloc(size); };
  void* (*allocate_zeroed)(void*, std::size_t, std::size_t) =
      [](void*, std::size_t items, std::size_t size) { return std::calloc(items, size); };
  void* (*resize)(void*, void*, std::size_t) = [](void*, void* block, std::size_t size) {
    return std::realloc(block, size);
  };
  void (*release)(void*, void*, std::size_t) = [](void*, void* block, std::size_t) {
    std::free(block);
  };
};

MemoryHandler plain_handler;

}  // namespace

void make_numpy_call_free(const Object& api) {
  constexpr int set_handler_slot = 304;
  using SetHandler = PyObject* (*)(PyObject*);
  const auto* table = static_cast<SetHandler*>(PyCapsule_GetPointer(api.get(), nullptr));
  const Object handler =
      expect(Object(table ? PyCapsule_New(&plain_handler, "mem_handler", nullptr) : nullptr));
  expect(Object(table[set_handler_slot](handler.get())));
}

}  // namespace lifetime::python
