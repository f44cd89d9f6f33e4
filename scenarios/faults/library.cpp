#include "scenarios/faults/library.hpp"

#include <unistd.h>

#include <algorithm>
#include <atomic>
#include <cstdlib>
#include <cstring>
#include <exception>
#include <span>
#include <type_traits>

#include "scenarios/faults/side_effects.hpp"

namespace lifetime::reference {
namespace {

using Extents = std::vector<std::int64_t>;

Fault fault = Fault::none;

template <class Managed>
constexpr bool is_versioned = std::is_same_v<Managed, DLManagedTensorVersioned>;

std::int64_t item_size(DLDataType dtype) { return dtype.bits / 8; }

std::int64_t element_count(const Extents& shape) {
  std::int64_t count = 1;
  for (const std::int64_t extent : shape) count *= extent;
  return count;
}

Extents compact_strides(const Extents& shape) {
  Extents strides(shape.size(), 1);
  for (std::size_t axis = shape.size(); axis-- > 1;)
    strides[axis - 1] = strides[axis] * shape[axis];
  return strides;
}

bool once_in_a_thousand() {
  static std::atomic<int> calls;
  return ++calls % 1000 == 0;
}

template <class Managed>
void call_deleter(Managed* managed) {
  if (managed->deleter || fault == Fault::crash) managed->deleter(managed);
}

template <class Managed>
void let_go(Managed* managed) {
  if (fault == Fault::missed_release ||
      (fault == Fault::missed_release_empty && !managed->dl_tensor.data) ||
      (fault == Fault::missed_release_rare && once_in_a_thousand()) ||
      (fault == Fault::missed_release_no_memory && std::uncaught_exceptions() > 0)) {
    return;
  }
  if (fault == Fault::releases_late) {
    run_later([managed] { call_deleter(managed); });
    return;
  }
  if (fault == Fault::wrong_deleter_argument_context && managed->deleter) {
    managed->deleter(static_cast<Managed*>(managed->manager_ctx));
    return;
  }
  Managed copy = *managed;
  call_deleter(fault == Fault::wrong_deleter_argument ? &copy : managed);
  if (fault == Fault::double_release ||
      (fault == Fault::double_release_rare && once_in_a_thousand()) ||
      (fault == Fault::double_release_no_memory && std::uncaught_exceptions() > 0)) {
    call_deleter(managed);
  }
  if (fault == Fault::use_after_release && copy.dl_tensor.ndim > 0) {
    const volatile std::int64_t* shape = copy.dl_tensor.shape;
    static_cast<void>(shape[0] + 1);
  }
}

/// An export with its own copy of all that the struct points to.
template <class Managed>
struct Exported {
  Managed managed{};
  Array array;
};

template <class Managed>
void delete_export(Managed* self) {
  delete static_cast<Exported<Managed>*>(self->manager_ctx);
}

void lose(const Array& array) {
  static std::atomic<Array*> lost;
  lost = new Array(array);
}

std::int64_t* in_scratch(const Extents& shape) {
  static std::array<std::int64_t, 256> scratch;
  std::copy_n(shape.begin(), std::min(shape.size(), scratch.size()), scratch.begin());
  return scratch.data();
}

/// Counts the exports that are alive together. Each holds a copy of its owner's token.
bool is_third_export(Array& array) {
  if (!array.is_imported || array.reimports_deep > 0 || array.maker != std::this_thread::get_id())
    return false;
  if (!array.export_token) array.export_token = std::make_shared<int>();
  return array.export_token.use_count() == 3;
}

}  // namespace

void plant(Fault chosen) { fault = chosen; }

Fault planted() { return fault; }

const char* objection_to(const DLTensor& tensor) {
  if (tensor.device.device_type != kDLCPU) return "only the CPU is supported";
  if (tensor.dtype.lanes != 1 || tensor.dtype.bits % 8 != 0 ||
      tensor.dtype.code > kDLFloat8_e8m0fnu) {
    return "the dtype is not supported";
  }
  std::int64_t bytes = item_size(tensor.dtype);
  for (const std::int64_t extent : std::span(tensor.shape, tensor.ndim)) {
    if (extent < 0 || __builtin_mul_overflow(bytes, extent, &bytes))
      return "the size is impossible";
  }
  return nullptr;
}

const char* objection_to(const DLManagedTensor& managed) { return objection_to(managed.dl_tensor); }

const char* objection_to(const DLManagedTensorVersioned& managed) {
  if (managed.version.major != DLPACK_MAJOR_VERSION && fault != Fault::protocol) {
    return "the major version is unknown";
  }
  return objection_to(managed.dl_tensor);
}

template <class Managed>
Array adopt(Managed* managed) {
  const DLTensor& tensor = managed->dl_tensor;
  // First, so that whatever fails afterwards releases the tensor.
  Array array{.storage = std::shared_ptr<Managed>(managed, let_go<Managed>),
              .first_element = static_cast<std::byte*>(tensor.data),
              .dtype = tensor.dtype,
              .is_imported = true};
  array.shape.assign(tensor.shape, tensor.shape + tensor.ndim);
  array.strides = tensor.strides ? Extents(tensor.strides, tensor.strides + tensor.ndim)
                                 : compact_strides(array.shape);
  if (tensor.data && fault != Fault::wrong_data) array.first_element += tensor.byte_offset;
  if constexpr (is_versioned<Managed>) {
    array.read_only = (managed->flags & DLPACK_FLAG_BITMASK_READ_ONLY) != 0;
  }
  if (managed->deleter == delete_export<Managed>) {
    array.reimports_deep =
        static_cast<Exported<Managed>*>(managed->manager_ctx)->array.reimports_deep + 1;
  }
  if (fault == Fault::wrong_data_second_reimport && array.reimports_deep > 1) {
    if (array.strides != compact_strides(array.shape)) std::ranges::fill(array.strides, 0);
  }
  while (fault == Fault::hang && std::ranges::any_of(array.strides, [](auto s) { return s < 0; })) {
    pause();
  }
  if (fault == Fault::early_release) array.storage.reset();
  const bool spills = fault == Fault::heap_growth_high_rank && tensor.ndim > 8;
  after_import(spills ? Fault::heap_growth : fault);
  return fault == Fault::copies ? copy_of(array) : array;
}

template <class Managed>
void turn_down(Managed* managed) {
  const bool forgets = fault == Fault::missed_release_refused ||
                       (fault == Fault::unclear_ownership && managed->dl_tensor.dtype.lanes != 1);
  if (!forgets) call_deleter(managed);
}

template <class Managed>
Managed* export_array(Array& array) {
  if (array.read_only && !is_versioned<Managed>) return nullptr;
  if (fault == Fault::missed_release_third_export && is_third_export(array)) lose({array.storage});
  auto* exported = new Exported<Managed>{.array = array};
  if (fault == Fault::dangling_export ||
      (fault == Fault::dangling_export_deep_view && array.views_deep > 1))
    exported->array.storage.reset();
  Managed& managed = exported->managed;
  managed.dl_tensor = describe(fault == Fault::dangling_export_shape ? array : exported->array);
  if (fault == Fault::dangling_export_scratch) managed.dl_tensor.shape = in_scratch(array.shape);
  managed.manager_ctx = exported;
  managed.deleter = delete_export<Managed>;
  if constexpr (is_versioned<Managed>) {
    managed.version = {DLPACK_MAJOR_VERSION, DLPACK_MINOR_VERSION};
    managed.flags = array.read_only ? DLPACK_FLAG_BITMASK_READ_ONLY : 0;
  }
  after_export(fault);
  return &managed;
}

Array allocate(const DLTensor& prototype) {
  Array array{.dtype = prototype.dtype,
              .shape = {prototype.shape, prototype.shape + prototype.ndim}};
  array.strides = compact_strides(array.shape);
  const auto count =
      static_cast<std::size_t>(std::max<std::int64_t>(element_count(array.shape), 1));
  array.storage = std::shared_ptr<void>(std::calloc(count, item_size(array.dtype)), std::free);
  if (!array.storage) throw std::bad_alloc();
  array.first_element = static_cast<std::byte*>(array.storage.get());
  return array;
}

Array view_of(const Array& array) {
  Array view = array;
  ++view.views_deep;
  view.export_token.reset();
  if (!array.is_imported) return view;
  if (fault == Fault::early_release_view ||
      (fault == Fault::early_release_reimport_view && array.reimports_deep > 0))
    view.storage.reset();
  if (fault == Fault::missed_release_view) lose(array);
  return view;
}

Array copy_of(const Array& array) {
  Array source = array;
  Array copy = allocate(describe(source));
  const std::int64_t size = item_size(array.dtype);
  const std::int64_t count = element_count(array.shape);
  if (array.strides == copy.strides && count > 0) {
    std::memcpy(copy.first_element, array.first_element, count * size);
    return copy;
  }
  for (std::int64_t index = 0; index < count; ++index) {
    std::int64_t offset = 0;
    for (std::size_t axis = 0; axis < array.shape.size(); ++axis) {
      offset += index / copy.strides[axis] % array.shape[axis] * array.strides[axis];
    }
    std::memcpy(copy.first_element + index * size, array.first_element + offset * size, size);
  }
  return copy;
}

void unsqueeze(Array& array) {
  array.shape.insert(array.shape.begin(), 1);
  array.strides.insert(array.strides.begin(), 1);
}

void rebind(Array& array) {
  if (fault == Fault::missed_release_rebound_view && array.is_imported && array.views_deep > 0)
    lose(array);
  const Array fresh = allocate(describe(array));
  array.storage = fresh.storage;
  array.first_element = fresh.first_element;
  std::ranges::copy(fresh.strides, array.strides.begin());
}

DLTensor describe(Array& array) {
  return {array.first_element,
          {kDLCPU, 0},
          static_cast<std::int32_t>(array.shape.size()),
          array.dtype,
          array.shape.data(),
          array.strides.data(),
          0};
}

template Array adopt(DLManagedTensor*);
template Array adopt(DLManagedTensorVersioned*);
template void turn_down(DLManagedTensor*);
template void turn_down(DLManagedTensorVersioned*);
template DLManagedTensor* export_array(Array&);
template DLManagedTensorVersioned* export_array(Array&);

}  // namespace lifetime::reference
