#pragma once

#include <link.h>

#include <array>
#include <functional>
#include <span>

#include "harness/model/text.hpp"

namespace lifetime {

/// A library or the program, as the dynamic loader has it in this process.
class LoadedModule {
 public:
  explicit LoadedModule(const dl_phdr_info& info);

  /// Empty for the program.
  const std::string& file() const { return file_; }
  bool holds(const void* address) const;
  /// The names of all that it imports and exports, each ended by a zero.
  std::string_view symbol_names() const { return names_; }

  /// Calls `visit` with each function that it imports by name, and the slot that its calls go
  /// through.
  void for_each_import(const std::function<void(const char* name, void** slot)>& visit) const;

  /// Writes into the module, also where the loader has made it read-only.
  bool overwrite(void* place, std::uintptr_t value) const;

 private:
  std::string file_;
  ElfW(Addr) base_;
  std::span<const ElfW(Phdr)> segments_;
  std::string_view names_;
  ElfW(Sym) * symbols_ = nullptr;
  std::array<std::span<const ElfW(Rela)>, 2> relocations_;
};

/// In the order of loading.
std::vector<LoadedModule> loaded_modules();

/// It rises with each library that is loaded.
std::uint64_t modules_ever_loaded();

}  // namespace lifetime
