#include "harness/meters/allocator_audit.hpp"

#include <dlfcn.h>
#include <gnu/libc-version.h>
#include <malloc.h>

#include <bit>
#include <cstring>
#include <set>

#include "harness/meters/heap_counter.hpp"
#include "harness/meters/libc_heap.hpp"
#include "harness/meters/loaded_module.hpp"
#include "harness/meters/recorder.hpp"
#include "harness/meters/tool_link.hpp"

namespace lifetime {
namespace {

constexpr std::array c_functions{
    "malloc", "calloc",  "realloc", "memalign",   "aligned_alloc",      "posix_memalign",
    "valloc", "pvalloc", "free",    "free_sized", "free_aligned_sized", "reallocarray"};

/// The allocator's own, or else the target's runtime's. It has to throw, since the engine has
/// another runtime.
void* throwing_new(const char* name, void* allocators) {
  return allocators ? allocators : dlsym(RTLD_DEFAULT, name);
}

void* allocators_new = nullptr;
void* allocators_aligned_new = nullptr;

/// Stands in for an allocator's `operator new`, which is its `malloc` by another name.
void* counted_new(std::size_t size) {
  if (void* block = std::malloc(std::max<std::size_t>(size, 1))) return block;
  return reinterpret_cast<void* (*)(std::size_t)>(throwing_new("_Znwm", allocators_new))(size);
}

void* counted_aligned_new(std::size_t size, std::size_t alignment) {
  void* block = nullptr;
  if (posix_memalign(&block, std::max(alignment, sizeof(void*)), std::max<std::size_t>(size, 1)) ==
      0)
    return block;
  return reinterpret_cast<void* (*)(std::size_t, std::size_t)>(
      throwing_new("_ZnwmSt11align_val_t", allocators_aligned_new))(size, alignment);
}

/// The counter's version of an allocator's function; null if it is none.
void* counted_twin(std::string_view name) {
  if (contains(c_functions, name)) return dlsym(RTLD_DEFAULT, std::string(name).c_str());
  const bool is_new = name.starts_with("_Znwm") || name.starts_with("_Znam");
  const bool is_delete = name.starts_with("_ZdlPv") || name.starts_with("_ZdaPv");
  if (!is_new && !is_delete) return nullptr;
  std::string_view extras = name.substr(is_new ? 5 : 6);
  const auto take = [&](std::string_view parameter) {
    const bool has_it = extras.starts_with(parameter);
    if (has_it) extras.remove_prefix(parameter.size());
    return has_it;
  };
  take("m");
  const bool is_aligned = take("St11align_val_t");
  const bool may_throw = !take("RKSt9nothrow_t");
  // Any other parameter makes it a placement form.
  if (!extras.empty()) return nullptr;
  if (is_delete) return dlsym(RTLD_DEFAULT, "free");
  if (may_throw)
    return is_aligned ? reinterpret_cast<void*>(counted_aligned_new)
                      : reinterpret_cast<void*>(counted_new);
  const auto aligned =
      +[](std::size_t size, std::size_t alignment) { return memalign(alignment, size); };
  return is_aligned ? reinterpret_cast<void*>(aligned) : dlsym(RTLD_DEFAULT, "malloc");
}

/// What the module finds under the name among itself and its dependencies.
void* own_lookup(const LoadedModule& module, const char* name) {
  void* handle =
      module.file().empty() ? nullptr : dlopen(module.file().c_str(), RTLD_LAZY | RTLD_NOLOAD);
  if (!handle) return nullptr;
  void* found = dlsym(handle, name);
  dlclose(handle);
  return found;
}

std::string name_of(const LoadedModule& module) {
  return module.file().empty() ? program_invocation_short_name : split(module.file(), '/').back();
}

bool is_libc(const LoadedModule& module) {
  return module.holds(reinterpret_cast<void*>(gnu_get_libc_version));
}

class Audit {
 public:
  Audit() : modules_(loaded_modules()) {
    for (const LoadedModule& module : modules_) {
      if (module.holds(own_lookup(module, "malloc"))) allocators_.push_back(&module);
      if (module.holds(dlsym(RTLD_DEFAULT, "lifetime_check_heap_totals"))) counter_ = &module;
    }
    const auto next = std::ranges::find_if(
        allocators_, [&](const LoadedModule* other) { return other > counter_; });
    if (next != allocators_.end()) behind_counter_ = *next;
  }

  bool counter_is_over_libc() const { return behind_counter_ && is_libc(*behind_counter_); }

  std::vector<Reason> run(std::set<std::string>& seen) {
    if (seen.empty() && behind_counter_) redirect_operators(*behind_counter_);
    for (const LoadedModule& module : modules_) {
      if (!seen.insert(module.file()).second || &module == counter_ || &module == behind_counter_ ||
          is_libc(module))
        continue;
      if (contains(allocators_, &module)) {
        // It may call its own functions without a slot.
        unseen_.push_back(state(Why::own_allocator, name_of(module)));
        continue;
      }
      module.for_each_import([&](const char* name, void** slot) { check(module, name, slot); });
    }
    return std::move(unseen_);
  }

 private:
  /// In its table of symbols, for the libraries that a case loads and calls before the next audit.
  static void redirect_operators(const LoadedModule& allocator) {
    const auto address_of = [&](const char* name) {
      const ElfW(Sym)* symbol = allocator.definition_of(name);
      return symbol ? std::bit_cast<void*>(allocator.base() + symbol->st_value) : nullptr;
    };
    allocators_new = address_of("_Znwm");
    allocators_aligned_new = address_of("_ZnwmSt11align_val_t");
    for (ElfW(Sym) & symbol : allocator.definitions()) {
      const std::string_view name = &allocator.symbol_names()[symbol.st_name];
      if (void* twin = name.starts_with("_Z") ? counted_twin(name) : nullptr)
        allocator.overwrite(&symbol.st_value, std::bit_cast<ElfW(Addr)>(twin) - allocator.base());
    }
  }

  const LoadedModule* allocator_with(const void* function) const {
    const auto found = std::ranges::find_if(
        allocators_, [&](const LoadedModule* module) { return module->holds(function); });
    return found == allocators_.end() ? nullptr : *found;
  }

  void check(const LoadedModule& module, const char* name, void** slot) {
    const bool is_mangled = name[0] == '_' && name[1] == 'Z';
    if (is_mangled && name[2] != 'n' && name[2] != 'd') return;
    void* twin = counted_twin(name);
    // An allocator's extensions, such as `mallocx`, pass the counter by.
    if (!twin && (is_mangled || !std::strstr(name, "alloc"))) return;
    const void* called = *slot;
    if (module.holds(called) && !module.holds(own_lookup(module, name))) {
      // It is bound at its first call, through the global scope or, with RTLD_DEEPBIND, its own.
      called = dlsym(RTLD_DEFAULT, name);
      const void* own = own_lookup(module, name);
      if (!called || allocator_with(own) == behind_counter_) called = own;
    }
    const LoadedModule* allocator = allocator_with(called);
    if (!allocator || allocator == counter_ || (!twin && is_libc(*allocator))) return;
    if (twin && allocator == behind_counter_ &&
        module.overwrite(slot, std::bit_cast<std::uintptr_t>(twin)))
      return;
    if (reported_.insert(&module).second)
      unseen_.push_back(state(Why::foreign_allocator, name_of(module), name, name_of(*allocator)));
  }

  std::vector<LoadedModule> modules_;
  /// Those that have a `malloc`.
  std::vector<const LoadedModule*> allocators_;
  const LoadedModule* counter_ = nullptr;
  const LoadedModule* behind_counter_ = nullptr;
  std::set<const LoadedModule*> reported_;
  std::vector<Reason> unseen_;
};

bool is_counted_over_libc = false;

}  // namespace

std::vector<Reason> audit_allocators() {
  static std::uint64_t audited = 0;
  static auto* const seen = new std::set<std::string>;
  // A tool replaces every allocator by its own means.
  if (!lifetime_check_heap_totals || current_tool() != Tool::none) return {};
  const std::uint64_t loaded = modules_ever_loaded();
  if (std::exchange(audited, loaded) == loaded) return {};
  Audit audit;
  is_counted_over_libc = audit.counter_is_over_libc();
  return audit.run(*seen);
}

void record_unseen_allocators() {
  for (const Reason& why : audit_allocators()) record(no_job, EventKind::unchecked, why);
}

std::int64_t unmetered_bytes() {
  if (!lifetime_check_heap_totals || current_tool() != Tool::none) return 0;
  const std::int64_t in_libc = libc_heap_bytes();
  HeapTotals counted;
  if (is_counted_over_libc) lifetime_check_heap_totals(&counted);
  // Each block has a header that its usable size leaves out.
  constexpr std::int64_t header = sizeof(std::size_t);
  return in_libc - counted.bytes - header * counted.blocks;
}

}  // namespace lifetime
