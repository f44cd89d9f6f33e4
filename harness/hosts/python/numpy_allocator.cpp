#include "harness/hosts/python/numpy_allocator.hpp"

#include <array>

namespace lifetime::python {
namespace {

using Release = void (*)(void* context, void* block, std::size_t size);

/// Laid out as version 1 of PyDataMem_Handler.
struct MemoryHandler {
  std::array<char, 127> name;
  std::uint8_t version;
  void* context;
  std::array<void*, 3> allocators;
  Release release;
};

Release numpys_release = nullptr;

/// The size only chooses the cache that a small block goes to.
void release_past_the_cache(void* context, void* block, std::size_t size) {
  constexpr std::size_t too_large_to_cache = 1 << 16;
  numpys_release(context, block, std::max(size, too_large_to_cache));
}

}  // namespace

// A handler of our own would hold for one context only, and a new thread begins with the default.
void make_numpy_call_free(const Object& api) {
  constexpr int default_handler_slot = 306;
  const auto* table = static_cast<PyObject***>(PyCapsule_GetPointer(api.get(), nullptr));
  auto* handler = static_cast<MemoryHandler*>(
      table ? PyCapsule_GetPointer(*table[default_handler_slot], "mem_handler") : nullptr);
  if (!handler) throw CannotCheck(take_exception().words);
  if (!numpys_release) numpys_release = std::exchange(handler->release, release_past_the_cache);
}

}  // namespace lifetime::python
