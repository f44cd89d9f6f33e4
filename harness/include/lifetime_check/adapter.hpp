// A C++17 convenience over adapter.h: lambdas in place of function pointers, and exceptions in
// place of status codes. See docs/reference.md#native-adapters.

#pragma once

#include <lifetime_check/adapter.h>

#include <cstdint>
#include <deque>
#include <new>
#include <stdexcept>
#include <string>
#include <type_traits>
#include <utility>
#include <vector>

namespace lifetime_check {

/// Throw it where the adapter cannot express a tensor, before the library is called.
struct Unsupported : std::runtime_error {
  using std::runtime_error::runtime_error;
};

/// What releases a blob; call it once, with the description's `data`.
struct Deleter {
  LifetimeCheckDeleter function;
  void* context;

  void operator()(void* data) const { function(data, context); }
};

namespace detail {

inline std::string& last_error() {
  static thread_local std::string words;
  return words;
}

template <class Work>
int status_of(const Work& work) noexcept {
  const auto refuse = [](int status, const char* why) noexcept {
    try {
      last_error() = why;
    } catch (const std::bad_alloc&) {
      last_error().clear();
    }
    return status;
  };
  try {
    work();
    return 0;
  } catch (const Unsupported& error) {
    return refuse(LIFETIME_CHECK_UNSUPPORTED, error.what());
  } catch (const std::exception& error) {
    return refuse(-1, error.what());
  } catch (...) {
    return refuse(-1, "an exception of an unknown type");
  }
}

/// The C interface has no room for a closure, so each is found by its type.
template <class Lambda>
inline Lambda* kept = nullptr;

template <class Lambda>
void keep(Lambda lambda) {
  static_assert(std::is_class_v<Lambda>, "wrap the function in a lambda");
  if (kept<Lambda>) throw std::logic_error("one lambda is given twice; write one for each use");
  kept<Lambda> = new Lambda(std::move(lambda));
}

}  // namespace detail

/// Forwards the harness's verbs to a library whose tensors are values of type `Tensor`: destroying
/// one drops it. Every `call` is a lambda, and throws to refuse. `function` is what findings blame,
/// and `entry` tells several functions on one path apart.
template <class Tensor>
class Adapter {
 public:
  void version(std::string words) { table_.version = lasting(std::move(words)); }
  /// LIFETIME_CHECK_NO_FORK, LIFETIME_CHECK_SINGLE_THREADED
  void flags(std::uint32_t flags) { table_.flags = flags; }

  /// A line for the report, on what this release of the library lacks.
  void lacks(const std::string& line) {
    table_.lacks = lasting(table_.lacks ? table_.lacks + ("\n" + line) : line);
  }

  /// `Tensor call(Managed*)`, for either DLPack struct.
  template <class Managed, class Call>
  void imports(const char* function, Call call, const char* entry = "", std::uint32_t flags = 0) {
    const auto forward = [](Managed* managed, void** tensor) {
      return give<Call>(tensor, managed);
    };
    if constexpr (std::is_same_v<Managed, DLManagedTensor>) {
      add(function, std::move(call), entry, flags).import_legacy = forward;
    } else {
      add(function, std::move(call), entry, flags).import_versioned = forward;
    }
  }

  /// `Managed* call(Tensor&)`, for either DLPack struct.
  template <class Call>
  void exports(const char* function, Call call, const char* entry = "") {
    using Pointer = std::invoke_result_t<Call&, Tensor&>;
    const auto forward = [](void* tensor, Pointer* managed) {
      return detail::status_of([&] { *managed = run<Call>(tensor); });
    };
    if constexpr (std::is_same_v<Pointer, DLManagedTensor*>) {
      add(function, std::move(call), entry).export_legacy = forward;
    } else {
      add(function, std::move(call), entry).export_versioned = forward;
    }
  }

  /// `Tensor call(const DLTensor&, Deleter)`
  template <class Call>
  void from_blob(const char* function, Call call, const char* entry = "", std::uint32_t flags = 0) {
    add(function, std::move(call), entry, flags).from_blob =
        [](const DLTensor* blob, LifetimeCheckDeleter deleter, void* context, void** tensor) {
          return give<Call>(tensor, *blob, Deleter{deleter, context});
        };
  }

  /// `Tensor call(const DLTensor&)`; the library gives the data to free().
  template <class Call>
  void from_malloc(const char* function, Call call, const char* entry = "",
                   std::uint32_t flags = 0) {
    add(function, std::move(call), entry, flags).from_malloc = give_for<Call>;
  }

  /// `Tensor call(const DLTensor&)`; the caller frees the data.
  template <class Call>
  void borrows(const char* function, Call call, const char* entry = "") {
    add(function, std::move(call), entry).borrow_blob = give_for<Call>;
  }

  /// `Tensor call(const DLTensor& prototype)`
  template <class Call>
  void make(Call call) {
    detail::keep(std::move(call));
    table_.make = give_for<Call>;
  }

  /// `Tensor call(Tensor&)`
  template <class Call>
  void view(Call call) {
    detail::keep(std::move(call));
    table_.view = [](void* tensor, void** view) { return give<Call>(view, tensor_of(tensor)); };
  }

  /// `DLTensor call(Tensor&)`
  template <class Call>
  void describe(Call call) {
    detail::keep(std::move(call));
    table_.describe = [](void* tensor, DLTensor* description) {
      return detail::status_of([&] { *description = run<Call>(tensor); });
    };
  }

  /// `void call()`, which may not throw.
  template <class Call>
  void sync(Call call) {
    detail::keep(std::move(call));
    table_.sync = []() noexcept { (*detail::kept<Call>)(); };
  }

  /// `std::int64_t call()`, which may not throw.
  template <class Call>
  void count(Call call) {
    detail::keep(std::move(call));
    table_.count = []() noexcept -> std::int64_t { return (*detail::kept<Call>)(); };
  }

  /// `void call(Tensor&)`, looped on a live tensor. `flags` may be LIFETIME_CHECK_HAZARD.
  template <class Call>
  void operation(const char* name, Call call, std::uint32_t flags = 0) {
    detail::keep(std::move(call));
    const auto forward = [](void* tensor) { return detail::status_of([&] { run<Call>(tensor); }); };
    calls_.push_back({lasting(name), forward, flags});
  }

  /// The same, for a call that reshapes, resizes or rebinds in place.
  template <class Call>
  void mutation(const char* name, Call call, std::uint32_t flags = 0) {
    operation(name, std::move(call), flags | LIFETIME_CHECK_MUTATES);
  }

  /// The body of lifetime_check_adapter. What `declare(adapter)` throws is the load's error.
  template <class Declare>
  static const LifetimeCheckAdapter* define(const char* name, const char** error, Declare declare) {
    // Never destroyed: deleters may run while the process ends.
    static auto* const adapter = new Adapter;
    if (detail::status_of([&] { declare(*adapter); }) != 0) {
      *error = detail::last_error().c_str();
      return nullptr;
    }
    LifetimeCheckAdapter& table = adapter->table_;
    table.interface_version = LIFETIME_CHECK_ADAPTER_VERSION;
    table.name = adapter->lasting(name);
    table.entries = adapter->entries_.data();
    table.entry_count = adapter->entries_.size();
    table.calls = adapter->calls_.data();
    table.call_count = adapter->calls_.size();
    table.drop = [](void* tensor) {
      tensor_of(tensor).~Tensor();
      ::operator delete(tensor, alignment);
    };
    table.last_error = [] { return detail::last_error().c_str(); };
    return &table;
  }

 private:
  static constexpr std::align_val_t alignment{alignof(Tensor)};

  static Tensor& tensor_of(void* tensor) { return *static_cast<Tensor*>(tensor); }

  template <class Call>
  static auto run(void* tensor) {
    return (*detail::kept<Call>)(tensor_of(tensor));
  }

  template <class Call, class... Arguments>
  static int give(void** tensor, Arguments&&... arguments) {
    // Allocated first, so that the adapter cannot fail once the library has the blob.
    void* room = ::operator new(sizeof(Tensor), alignment, std::nothrow);
    const int status = detail::status_of([&] {
      if (!room) throw Unsupported("the adapter is out of memory");
      *tensor = new (room) Tensor((*detail::kept<Call>)(std::forward<Arguments>(arguments)...));
    });
    if (status != 0) ::operator delete(room, alignment);
    return status;
  }

  template <class Call>
  static int give_for(const DLTensor* description, void** tensor) {
    return give<Call>(tensor, *description);
  }

  template <class Call>
  LifetimeCheckEntry& add(const char* function, Call call, const char* name,
                          std::uint32_t flags = 0) {
    detail::keep(std::move(call));
    LifetimeCheckEntry& entry = entries_.emplace_back();
    entry.function = lasting(function);
    entry.name = lasting(name);
    entry.flags = flags;
    return entry;
  }

  const char* lasting(std::string words) { return words_.emplace_back(std::move(words)).c_str(); }

  LifetimeCheckAdapter table_{};
  std::vector<LifetimeCheckEntry> entries_;
  std::vector<LifetimeCheckCall> calls_;
  std::deque<std::string> words_;
};

}  // namespace lifetime_check
