#include "harness/meters/snapshot/redirection.hpp"

#include <algorithm>

#include "harness/meters/loaded_module.hpp"
#include "harness/meters/safe_memory.hpp"
#include "harness/meters/snapshot/memory_map.hpp"
#include "harness/meters/snapshot/tracked_heap.hpp"

namespace lifetime::snapshot {
namespace {

/// Points the name, in all its versions and under its aliases, to the hook.
bool change_symbols(const std::vector<LoadedModule>& modules, const Redirection& redirection) {
  for (const LoadedModule& module : modules) {
    const ElfW(Sym)* symbol = module.definition_of(redirection.name);
    if (!symbol) continue;
    const ElfW(Addr) offset = symbol->st_value;
    if (ELF64_ST_TYPE(symbol->st_info) != STT_FUNC) return false;
    // An alias that came earlier has brought it here already.
    if (own_module().holds(module.base() + offset)) return true;
    *redirection.original = module.base() + offset;
    return std::ranges::all_of(module.definitions(), [&](ElfW(Sym) & other) {
      return other.st_value != offset ||
             module.overwrite(&other.st_value, redirection.hook - module.base());
    });
  }
  return true;
}

class PointerSweep {
 public:
  explicit PointerSweep(std::span<const Redirection> redirections) : redirections_(redirections) {
    for (const Redirection& one : redirections) {
      if (*one.original != 0)
        span_ = {std::min(span_.start, *one.original), std::max(span_.end, *one.original + 1)};
    }
  }

  /// Through the kernel, since another thread may unmap the memory meanwhile.
  template <class Replace>
  void sweep(Range range, Replace replace) {
    for (Address from = range.start / 8 * 8; from + 8 <= range.end; from += sizeof copy_) {
      const std::size_t words = std::min<std::size_t>(copy_.size(), (range.end - from) / 8);
      if (!peek(&at<char>(from), copy_.data(), words * 8)) continue;
      for (std::size_t i = 0; i < words; ++i) {
        if (!span_.holds(copy_[i])) continue;
        for (const Redirection& one : redirections_) {
          if (*one.original == copy_[i]) replace(from + 8 * i, copy_[i], one.hook);
        }
      }
    }
  }

 private:
  std::span<const Redirection> redirections_;
  Range span_{UINTPTR_MAX, 0};
  std::array<Address, 4096> copy_{};
};

}  // namespace

std::optional<LoadedModule> definer_of(const char* name) {
  for (const LoadedModule& module : loaded_modules()) {
    if (module.definition_of(name) && !module.definition_of("lifetime_check_heap_totals"))
      return module;
  }
  return std::nullopt;
}

bool redirect(std::span<const Redirection> redirections, Sweep extent) {
  const std::vector<LoadedModule> modules = loaded_modules();
  for (const Redirection& redirection : redirections) {
    if (!change_symbols(modules, redirection)) return false;
  }
  PointerSweep sweep(redirections);
  bool is_whole = true;
  for (const LoadedModule& module : modules) {
    const auto [start, end] = module.sealed_data();
    sweep.sweep({start, end}, [&](Address place, Address, Address hook) {
      is_whole = module.overwrite(&at<char>(place), hook) && is_whole;
    });
  }
  std::vector<Range> writable;
  if (extent == Sweep::globals) {
    for (const LoadedModule& module : modules)
      writable.push_back({module.globals().first, module.globals().second});
  } else {
    const Address own_frame = address_of(__builtin_frame_address(0));
    for (const Region& region : private_regions()) {
      if (region.is_writable && !block_range.holds(region.start) && !info_range.holds(region.start))
        writable.push_back({region.holds(own_frame) ? own_frame : region.start, region.end});
    }
  }
  const TouchedPages touched;
  for (const Range& range : writable) {
    touched.visit(range, [&](Range part) {
      sweep.sweep(part, [](Address place, Address original, Address hook) {
        if (!own_module().holds(place))
          std::atomic_ref(at<Address>(place)).compare_exchange_strong(original, hook);
      });
    });
  }
  return is_whole;
}

}  // namespace lifetime::snapshot
