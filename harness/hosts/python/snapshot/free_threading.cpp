#include "harness/hosts/python/snapshot/free_threading.hpp"

#include <dlfcn.h>

#include <algorithm>

#include "harness/meters/safe_memory.hpp"
#include "harness/meters/snapshot/memory_map.hpp"
#include "harness/meters/snapshot/old_pointers.hpp"
#include "harness/meters/snapshot/origins.hpp"

namespace lifetime::snapshot {
namespace {

constexpr int minor_with_counts_per_thread = 14;

struct Layout {
  /// In a thread's state: the heap for the next object. mimalloc's heaps lie behind that word.
  Address current_heap = 0;
  Address heap_size = 0;
  /// There too: its array of counts by a type's number, and the length of that.
  Address counts = 0;
  /// One that is never freed.
  Address known_type = 0;
  PyMemAllocatorEx mimalloc{};
  /// The collector looks for an object behind the header of the debug hooks.
  Address header = 0;
  bool counts_for_all_threads = false;
};

constinit Layout layout;

Address own_state() { return address_of(PyGILState_GetThisThreadState()); }

using StateWords = std::array<Address, 256>;

/// It is the word that moves on by one heap while an object is made for the collector.
bool find_current_heap(PyMemAllocatorEx objects) {
  static constinit StateWords meanwhile{};
  static constinit PyMemAllocatorEx original{};
  original = objects;
  objects.malloc = [](void* context, std::size_t size) {
    meanwhile = at<StateWords>(own_state());
    return original.malloc(context, size);
  };
  PyMem_SetAllocator(object_domain, &objects);
  PyObject* list = PyType_GenericAlloc(&PyList_Type, 0);
  PyMem_SetAllocator(object_domain, &original);
  Py_DecRef(list);
  for (Address offset = 0; offset < sizeof meanwhile; offset += 8) {
    const Address heaps = own_state() + offset + 8;
    const Address size = at<Address>(own_state() + offset) - heaps;
    if (size == 0 || meanwhile[offset / 8] != heaps + 2 * size) continue;
    layout.current_heap = offset;
    layout.heap_size = size;
    return true;
  }
  return false;
}

/// From 0. It is the last field of a heap type.
Address number_of_type(Address type) {
  return at<Address>(type + field_of(address_of(&PyType_Type), TypeField::basic_size) - 8) - 1;
}

/// It is the array that has counted the instances of a new type.
bool find_counts() {
  constexpr Address searched = 32 << 10;
  std::array<PyType_Slot, 1> no_slots{};
  PyType_Spec spec{"lifetime_check.Counted", 0, 0, 0, no_slots.data()};
  PyObject* type = PyType_FromSpec(&spec);
  layout.known_type = address_of(type);
  if (!type) return false;
  std::array<PyObject*, 37> instances{};
  for (PyObject*& instance : instances) instance = PyType_GenericAlloc(type, 0);
  const Address number = number_of_type(layout.known_type);
  const auto counted_at = [&](Address offset) -> std::optional<Address> {
    const auto array = peek(&at<std::array<Address, 2>>(own_state() + offset));
    if (!array || (*array)[1] <= number || (*array)[1] > 1U << 24U) return std::nullopt;
    return peek(&at<Address>((*array)[0] + 8 * number));
  };
  std::vector<Address> offsets;
  for (Address offset = layout.current_heap; offset < searched; offset += 8) {
    if (counted_at(offset) >= instances.size()) offsets.push_back(offset);
  }
  std::vector<std::optional<Address>> before;
  std::ranges::transform(offsets, std::back_inserter(before), counted_at);
  std::ranges::for_each(instances, Py_DecRef);
  for (std::size_t i = 0; i < offsets.size(); ++i) {
    if (counted_at(offsets[i]) == before[i].value_or(0) - instances.size())
      layout.counts = offsets[i];
  }
  return layout.counts != 0;
}

bool knows_sizes() {
  return std::ranges::all_of(std::array<std::size_t, 3>{48, 1024, 40960}, [](std::size_t size) {
    void* block = layout.mimalloc.malloc(layout.mimalloc.context, size);
    const bool is_right = block && size_in_mimalloc(address_of(block)) == size;
    layout.mimalloc.free(layout.mimalloc.context, block);
    return is_right;
  });
}

// A thread's state begins with the one before it and the one after it.
Address previous_state(Address state) { return at<Address>(state); }
Address next_state(Address state) { return at<Address>(state + 8); }

std::int64_t counted_by_threads(Address type) {
  const Address number = number_of_type(type);
  const auto counted_by = [&](Address state) {
    const auto [counts, length] = at<std::array<Address, 2>>(state + layout.counts);
    return number < length ? at<std::int64_t>(counts + 8 * number) : 0;
  };
  Address state = own_state();
  if (state == 0 || !layout.counts_for_all_threads) return state == 0 ? 0 : counted_by(state);
  while (previous_state(state) != 0) state = previous_state(state);
  std::int64_t sum = 0;
  for (; state != 0; state = next_state(state)) sum += counted_by(state);
  return sum;
}

/// It may be no object at all, and its count only the number 2.0.
bool is_deferred(Address object) {
  const Address type = type_of(object);
  return has_bit(object, deferred_bit) &&
         (is_host_code(type) || is_tracked(type) || peek(&field_of(type, TypeField::flags)));
}

void call_for_interpreter(const char* name) {
  // 3.13 does not export it.
  if (void* function = cpython.is_free_threaded() ? dlsym(RTLD_DEFAULT, name) : nullptr)
    reinterpret_cast<void (*)(void*)>(function)(PyInterpreterState_Get());
}

}  // namespace

bool learn_free_threading(const PyMemAllocatorEx& objects, bool has_debug_hooks) {
  // The context of the debug hooks has a letter, and the allocator below them.
  layout.mimalloc =
      has_debug_hooks ? at<PyMemAllocatorEx>(address_of(objects.context) + 8) : objects;
  layout.header = has_debug_hooks ? 16 : 0;
  if (!knows_sizes() || !find_current_heap(objects) ||
      (cpython.minor >= minor_with_counts_per_thread && !find_counts()))
    return false;
  note_old_pointers_near(address_of(PyImport_GetModuleDict()));
  return true;
}

std::uint16_t collected_heap() {
  const Address place = address_of(PyThreadState_Get()) + layout.current_heap;
  return (at<Address>(place) - place - 8) / layout.heap_size - 1;
}

void* take_from_collected_heap(std::size_t size) {
  size += layout.header;
  while (void* block = layout.mimalloc.malloc(layout.mimalloc.context, size)) {
    const Address start = address_of(block);
    wipe({start, start + size});
    if (!has_old_pointer({start, start + std::min<Address>(size, page_size)}))
      return &at<char>(start + layout.header);
  }
  return nullptr;
}

std::size_t size_in_mimalloc(Address block) {
  struct Slice {
    std::uint32_t count, distance_from_first;
    std::array<std::uint32_t, 5> between;
    std::uint32_t block_size;
    std::array<Address, 8> rest;
  };
  constexpr Address segment_size = Address{32} << 20;
  constexpr Address slice_size = Address{64} << 10;
  constexpr Address first_slice = 264;
  const Address segment = (block - 1) / segment_size * segment_size;
  const Address slice = segment + first_slice + (block - segment) / slice_size * sizeof(Slice);
  const auto& page = at<Slice>(slice - at<Slice>(slice).distance_from_first);
  return page.block_size < 1U << 31U ? page.block_size : page.count * slice_size;
}

bool is_alone_with_objects() {
  return !cpython.is_free_threaded() ||
         (previous_state(own_state()) == 0 && next_state(own_state()) == 0);
}

std::int32_t count_in_parts(Address object) {
  constexpr std::int64_t deferred = INT64_MAX / 8;
  if (is_immortal(object)) return not_counted;
  // The part of the thread that owns it, and that of all others above two flags.
  std::int64_t count = at<std::uint32_t>(object + 12) + (at<std::int64_t>(object + 16) >> 2U);
  if (std::abs(count - deferred) < INT32_MAX && is_deferred(object)) {
    count -= deferred - 1;
    const Address type = type_of(object);
    if (layout.counts != 0 && has_flag(type, type_subclass)) {
      count += counted_by_threads(object);
    } else if (layout.counts != 0 &&
               (type == address_of(&PyDict_Type) || type == cpython.code_type)) {
      return not_counted;
    }
  }
  return std::in_range<std::int32_t>(count) ? static_cast<std::int32_t>(count) : -1;
}

void count_for_all_threads() { layout.counts_for_all_threads = true; }

bool is_in_table_of_types(Address place, Address type) {
  return layout.counts != 0 && has_flag(type, heap_type) &&
         peek(&at<Address>(place + 8 * (number_of_type(layout.known_type) -
                                        number_of_type(type)))) == layout.known_type &&
         type != layout.known_type;
}

ContainerLock::ContainerLock(Address object)
    : is_still_(is_alone_with_objects() || type_of(object) == address_of(&PyTuple_Type)) {
  const Address type = type_of(object);
  if (is_still_ || (type != address_of(&PyList_Type) && type != address_of(&PyDict_Type))) return;
  auto& mutex = at<std::uint8_t>(object + 10);
  if (std::uint8_t open = 0; std::atomic_ref(mutex).compare_exchange_strong(open, 1))
    mutex_ = &mutex;
}

ContainerLock::~ContainerLock() {
  if (mutex_) PyMutex_Unlock(mutex_);
}

StoppedWorld::StoppedWorld() { call_for_interpreter("_PyEval_StopTheWorld"); }

StoppedWorld::~StoppedWorld() { call_for_interpreter("_PyEval_StartTheWorld"); }

}  // namespace lifetime::snapshot
