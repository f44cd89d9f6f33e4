#include "harness/hosts/managed/gc_handles.hpp"

#include <dlfcn.h>

#include <array>
#include <map>
#include <mutex>
#include <utility>

#include "harness/hosts/managed/bridge.hpp"
#include "harness/meters/recorder.hpp"
#include "harness/meters/safe_memory.hpp"

namespace lifetime {
namespace {

/// The version of the collector's interface whose places and numbers follow: .NET 8 to 10.
constexpr std::uint32_t known_interface = 5;

enum ManagerPlace : std::uint8_t {
  get_store = 2,
  create_global = 5,
  duplicate = 6,
  destroy_typed = 7,
  destroy_untyped = 8,
  fetch_type = 16,
};
enum StorePlace : std::uint8_t { create = 2, create_on_heap = 3 };

/// The types up to this one are those of GCHandle.
constexpr int pinned_type = 3;

/// The start of a managed object, if that is an array.
struct ArrayHeader {
  /// Its highest bit marks an array, and its lower half is the size of an element.
  const std::uint32_t* type_flags;
  std::uint32_t length;
};

using GcHandle = ArrayHeader**;

/// One of the collector's C++ objects, some of whose virtual functions are replaced.
class Intercepted {
 public:
  bool copy_from(void* object) {
    object_ = static_cast<void***>(object);
    originals_ = *object_;
    return peek(originals_, table_.data(), sizeof table_);
  }
  template <class Function>
  void replace(std::size_t place, Function* function) {
    table_.at(place) = reinterpret_cast<void*>(function);
    *object_ = table_.data();
  }
  template <class Result, class... Arguments>
  Result call(std::size_t place, Arguments... arguments) const {
    return reinterpret_cast<Result (*)(void*, Arguments...)>(originals_[place])(object_,
                                                                                arguments...);
  }

 private:
  void*** object_ = nullptr;
  void** originals_ = nullptr;
  std::array<void*, 32> table_{};
};

std::uint32_t collector_interface = 0;
void* handle_manager = nullptr;
Intercepted manager;
Intercepted store;

std::atomic<std::int64_t> live_handles;
thread_local Lender* pin_lender = nullptr;

std::mutex handles_mutex;
/// Never destroyed, since the runtime frees handles to the last.
auto* const pins = new std::map<GcHandle, Blob*>;
/// Freed handles are kept from reuse for a while, so that a second free can be told from the first
/// free of a new handle, and does no harm.
std::array<GcHandle, 256> held_back;
std::size_t next_held_back = 0;

template <class Function>
Function* of_the_collector(const char* name) {
  const char* file = std::getenv("LIFETIME_CHECK_COLLECTOR");
  void* library = file ? dlopen(file, RTLD_LAZY) : nullptr;
  return reinterpret_cast<Function*>(library ? dlsym(library, name) : nullptr);
}

bool is_like(const ArrayHeader& object, const Tensor& lent) {
  const std::uint32_t flags = *object.type_flags;
  return flags >> 31 != 0 && std::cmp_equal(flags & 0xffff, item_size(lent.dtype)) &&
         std::cmp_equal(object.length, array_length(lent));
}

GcHandle count_in(GcHandle handle, int type) noexcept {
  if (!handle || type > pinned_type) return handle;
  ++live_handles;
  if (type == pinned_type && pin_lender && *handle && is_like(**handle, pin_lender->tensor())) {
    Blob& blob = pin_lender->lend({.traits = loan::source_object | loan::pin, .with_data = false});
    const std::scoped_lock lock(handles_mutex);
    (*pins)[handle] = &blob;
  }
  return handle;
}

void record_second_free() {
  static std::atomic<int> last_job = no_job;
  const int job = journal().progress().job;
  // A loop would say the same at every turn.
  if (last_job.exchange(job) == job) return;
  record_with_stack(
      job, is_looping() ? Record{EventKind::released_again_in_loop}
                        : Record{.kind = EventKind::clause_broken,
                                 .code = static_cast<std::uint8_t>(Clause::handle_freed_twice)});
}

/// What GCHandle.Free comes to.
void free_handle(void*, GcHandle handle) noexcept {
  if (manager.call<int>(fetch_type, handle) > pinned_type)
    return manager.call<void>(destroy_untyped, handle);
  std::unique_lock lock(handles_mutex);
  if (contains(held_back, handle)) {
    lock.unlock();
    return record_second_free();
  }
  *handle = nullptr;
  GcHandle oldest = std::exchange(held_back[next_held_back++ % held_back.size()], handle);
  const auto pin = pins->extract(handle);
  lock.unlock();
  --live_handles;
  if (pin) release(*pin.mapped());
  if (oldest) manager.call<void>(destroy_untyped, oldest);
}

void intercept() {
  store.replace(
      create, +[](void*, void* object, int type) {
        return count_in(store.call<GcHandle>(create, object, type), type);
      });
  store.replace(
      create_on_heap, +[](void*, void* object, int type, int heap) {
        return count_in(store.call<GcHandle>(create_on_heap, object, type, heap), type);
      });
  manager.replace(
      create_global, +[](void*, void* object, int type) {
        return count_in(manager.call<GcHandle>(create_global, object, type), type);
      });
  manager.replace(
      duplicate, +[](void*, GcHandle handle) {
        auto* const twin = manager.call<GcHandle>(duplicate, handle);
        return twin ? count_in(twin, manager.call<int>(fetch_type, twin)) : nullptr;
      });
  manager.replace(
      destroy_typed, +[](void*, GcHandle handle, int type) {
        if (type <= pinned_type) --live_handles;
        manager.call<void>(destroy_typed, handle, type);
      });
  manager.replace(destroy_untyped, free_handle);
}

}  // namespace

bool watch_gc_handles(const std::function<void(bool)>& hold) {
  if (!handle_manager || collector_interface != known_interface ||
      !manager.copy_from(handle_manager) || !store.copy_from(manager.call<void*>(get_store)))
    return false;
  intercept();
  const auto is_seen = [&] {
    const std::int64_t before = live_handles;
    const std::size_t frees = next_held_back;
    hold(true);
    const bool has_risen = live_handles == before + 1;
    hold(false);
    return has_risen && live_handles == before && next_held_back == frees + 1;
  };
  // The first call is compiled on the way, which may take handles too.
  is_seen();
  return is_seen();
}

std::int64_t live_gc_handles() { return live_handles; }

PinWatch::PinWatch(Lender& lender) : lender_(lender) { pin_lender = &lender; }
PinWatch::~PinWatch() { pin_lender = nullptr; }

std::int64_t PinWatch::handle_over(std::int64_t address) const {
  const Tensor& lent = lender_.tensor();
  // An array of several dimensions has two numbers for each between its header and its elements.
  const std::int64_t longest_header =
      std::int64_t{sizeof(ArrayHeader)} + 8 * std::ssize(lent.shape);
  const std::scoped_lock lock(handles_mutex);
  for (const auto& [handle, blob] : *pins) {
    const std::int64_t offset = address - as_number(*handle);
    if (blob->lender == &lender_ && offset > 0 && offset <= longest_header)
      return as_number(handle);
  }
  return 0;
}

#pragma GCC visibility push(default)
extern "C" {

// NOLINTBEGIN(readability-identifier-naming): the runtime asks for these names.

/// The major version comes first in the struct.
void GC_VersionInfo(std::uint32_t* version) noexcept {
  auto* const real = of_the_collector<void(std::uint32_t*)>("GC_VersionInfo");
  if (!real) return;
  real(version);
  collector_interface = *version;
}

int GC_Initialize(void* runtime, void** heap, void** handles, void* debugger) noexcept {
  auto* const real = of_the_collector<int(void*, void**, void**, void*)>("GC_Initialize");
  const int result = real ? real(runtime, heap, handles, debugger) : -1;
  if (result == 0) handle_manager = *handles;
  return result;
}

// NOLINTEND(readability-identifier-naming)

}  // extern "C"
#pragma GCC visibility pop

}  // namespace lifetime
