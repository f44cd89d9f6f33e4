#include "harness/hosts/python/snapshot/allocator.hpp"

#include <dlfcn.h>

#include <algorithm>
#include <cstring>
#include <string_view>

#include "harness/hosts/python/snapshot/free_threading.hpp"
#include "harness/meters/snapshot/malloc_hooks.hpp"
#include "harness/meters/snapshot/memory_map.hpp"
#include "harness/meters/snapshot/origins.hpp"
#include "harness/meters/snapshot/quarantine.hpp"

namespace lifetime::snapshot {
namespace {

constinit bool has_debug_hooks = false;
/// What the interpreter's count of its blocks is short by.
constinit std::atomic<std::int64_t> uncounted_blocks = 0;
constinit PyObject* (*count_of_pymalloc)(PyObject*, PyObject*) = nullptr;

void count_blocks(std::int64_t change) {
  // With a GIL it needs no locked instruction.
  if (!cpython.is_free_threaded())
    return uncounted_blocks.store(uncounted_blocks + change, std::memory_order_relaxed);
  uncounted_blocks += change;
}

/// Suites look for leaks of their own with sys.getallocatedblocks.
PyObject* count_all_blocks(PyObject* module, PyObject* nothing) {
  PyObject* own = count_of_pymalloc(module, nothing);
  const std::int64_t count = own ? PyLong_AsLongLong(own) : 0;
  if (count == 0) return own;
  Py_DecRef(own);
  return PyLong_FromLongLong(count + uncounted_blocks);
}

std::size_t size_of_old(Address block) {
  if (has_debug_hooks) return __builtin_bswap64(at<std::uint64_t>(block - 16));
  if (cpython.is_free_threaded()) return size_in_mimalloc(block);
  const std::size_t size = size_in_pool(block);
  return size != 0 ? size : old_block_size(&at<char>(block));
}

/// It is not given back, so that the count of an object in it can still be read.
void free_old(Address start, Address frame) {
  constexpr std::size_t least_unmapped_size = std::size_t{64} << 20;
  Range block{start, start + size_of_old(start)};
  // A collector that walks mimalloc's pages reads only the start of a block.
  if (block.end - start >= least_unmapped_size) {
    unmap({page_ceiling(start + page_size), page_floor(block.end)});
    block.end = start + page_size;
  }
  free_old_block(block, origin_above(frame, 1), nullptr);
}

void* take_foreign_slot(std::size_t size) {
  // mimalloc counts it for good.
  count_blocks(-1);
  return take_from_collected_heap(size);
}

template <BlockKind Kind>
struct Domain {
  static inline constinit PyMemAllocatorEx previous{};

  static void* allocate(std::size_t size, Address frame) {
    const std::uint16_t heap =
        Kind == BlockKind::object && cpython.is_free_threaded() ? collected_heap() : 0;
    const std::uint32_t origin = origin_above(frame);
    if (is_refused(origin)) return nullptr;
    if (void* block = heap == 0 ? allocate_block(size, 16, Kind, origin)
                                : allocate_foreign_block(size, heap, origin, take_foreign_slot)) {
      count_blocks(1);
      return block;
    }
    // Not from malloc, whose blocks are ours.
    return size > largest_block - 8 || (heap_policy && heap_policy->overflows())
               ? previous.calloc(previous.context, 1, size)
               : nullptr;
  }

  static void release(void* block, Address frame) {
    const bool is_own = is_tracked(address_of(block));
    if (!block || (!is_own && !is_observing)) return previous.free(previous.context, block);
    count_blocks(-1);
    is_own ? free_tracked(address_of(block), frame) : free_old(address_of(block), frame);
  }

  static void* malloc(void*, std::size_t size) {
    return allocate(size, address_of(__builtin_dwarf_cfa()));
  }

  // The interpreter has checked the product.
  static void* calloc(void*, std::size_t items, std::size_t size) {
    return allocate(items * size, address_of(__builtin_dwarf_cfa()));
  }

  static void* realloc(void*, void* block, std::size_t size) {
    const Address frame = address_of(__builtin_dwarf_cfa());
    if (is_tracked(address_of(block))) {
      void* resized = resize_tracked(address_of(block), size, frame, allocate);
      if (resized && resized != block) count_blocks(-1);
      return resized;
    }
    void* moved = allocate(size, frame);
    if (!moved || !block) return moved;
    std::memcpy(moved, block, std::min(size, size_of_old(address_of(block))));
    release(block, frame);
    return moved;
  }

  static void free(void*, void* block) { release(block, address_of(__builtin_dwarf_cfa())); }

  static void install(int domain) {
    PyMem_GetAllocator(domain, &previous);
    PyMemAllocatorEx own{nullptr, malloc, calloc, realloc, free};
    PyMem_SetAllocator(domain, &own);
  }
};

/// Only an instance of the very type goes on its free list. So it is deallocated as an instance of
/// a copy of the type.
template <PyObject* Type>
struct FreeListBypass {
  static inline constinit std::array<Address, 64> copy{};

  static void dealloc(Address object) {
    if (type_of(object) == address_of(Type)) type_of(object) = address_of(&copy);
    std::bit_cast<void (*)(Address)>(field_of(address_of(&copy), TypeField::dealloc))(object);
  }

  static void install() {
    // Later releases have a few more bytes, which only types with watchers use.
    std::memcpy(copy.data(), Type, type_size + cpython.extra_header);
    field_of(address_of(Type), TypeField::dealloc) = address_of(dealloc);
  }
};

/// From 3.15 on, a free-threaded build takes that from mimalloc too.
bool is_raw_memory_tracked() {
  PyMemAllocatorEx raw{};
  PyMem_GetAllocator(raw_domain, &raw);
  void* block = raw.malloc(raw.context, 1);
  raw.free(raw.context, block);
  return is_tracked(address_of(block));
}

constexpr int minor_with_int_free_list = 14;

void drain(PyObject* (*make)()) {
  const std::uint32_t before = this_thread.heap_turns;
  PyObject* made = make();
  if (made && this_thread.heap_turns == before) drain(make);
  Py_DecRef(made);
}

}  // namespace

bool take_over_python_allocator(bool has_malloc) {
  const auto current_name =
      reinterpret_cast<const char* (*)()>(dlsym(RTLD_DEFAULT, "_PyMem_GetCurrentAllocatorName"));
  const std::string_view name = current_name && current_name() ? current_name() : "";
  has_debug_hooks = name.ends_with("_debug");
  PyMemAllocatorEx objects{};
  PyMem_GetAllocator(object_domain, &objects);
  if (cpython.is_free_threaded()
          ? !name.starts_with("mimalloc") || !learn_free_threading(objects, has_debug_hooks)
          : !has_debug_hooks && name != "pymalloc" && name != "malloc")
    return false;
  keeps_objects_apart = cpython.is_free_threaded();
  if (cpython.is_free_threaded() && has_malloc && !is_raw_memory_tracked())
    Domain<BlockKind::native>::install(raw_domain);
  Domain<BlockKind::host>::install(memory_domain);
  Domain<BlockKind::object>::install(object_domain);
  if (const Address counter = address_of(PySys_GetObject("getallocatedblocks"));
      counter != 0 && type_of(counter) == address_of(&PyCFunction_Type))
    count_of_pymalloc =
        std::exchange(at<PyMethodDef>(definition_of(counter)).function, count_all_blocks);
  FreeListBypass<&PyTuple_Type>::install();
  FreeListBypass<&PyList_Type>::install();
  FreeListBypass<&PyDict_Type>::install();
  FreeListBypass<&PyFloat_Type>::install();
  if (cpython.minor >= minor_with_int_free_list) FreeListBypass<&PyLong_Type>::install();
  return true;
}

void drain_free_lists() {
  // Whoever has put an allocator before ours, to count or to fail, must not see these.
  PyMemAllocatorEx current{};
  PyMem_GetAllocator(object_domain, &current);
  if (current.malloc != Domain<BlockKind::object>::malloc) return;
  ++this_thread.excused;
  drain([] { return PyFloat_FromDouble(0.5); });
  if (cpython.minor >= minor_with_int_free_list) drain([] { return PyLong_FromLongLong(1 << 20); });
  --this_thread.excused;
}

}  // namespace lifetime::snapshot
