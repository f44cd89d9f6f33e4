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
  ElfW(Addr) base() const { return base_; }
  bool holds(const void* address) const;
  /// From the start of its first segment to the end of its last.
  std::pair<ElfW(Addr), ElfW(Addr)> extent() const { return extent_of(PT_LOAD); }
  /// What the loader has filled in, and then made read-only.
  std::pair<ElfW(Addr), ElfW(Addr)> sealed_data() const { return extent_of(PT_GNU_RELRO); }
  /// Null if it has several executable ones.
  const ElfW(Phdr) * code_segment() const;
  /// Its first writable segment that the loader has not sealed.
  std::pair<ElfW(Addr), ElfW(Addr)> globals() const;
  /// The symbols that others can bind to.
  std::span<ElfW(Sym)> definitions() const;
  /// Null if it has none. Of several versions, the one that new code binds to.
  const ElfW(Sym) * definition_of(std::string_view name) const;
  /// The names of all that it imports and exports, each ended by a zero.
  std::string_view symbol_names() const { return names_; }

  /// Calls `visit` with each function that it imports by name, and the slot that its calls go
  /// through.
  void for_each_import(const std::function<void(const char* name, void** slot)>& visit) const;

  /// Writes into the module, also where the loader has made it read-only.
  bool overwrite(void* place, std::uintptr_t value) const;

 private:
  std::pair<ElfW(Addr), ElfW(Addr)> extent_of(ElfW(Word) segment_type) const;

  std::string file_;
  ElfW(Addr) base_;
  std::span<const ElfW(Phdr)> segments_;
  std::string_view names_;
  ElfW(Sym) * symbols_ = nullptr;
  const std::uint32_t* hash_table_ = nullptr;
  const ElfW(Versym) * versions_ = nullptr;
  std::array<std::span<const ElfW(Rela)>, 2> relocations_;
};

/// In the order of loading.
std::vector<LoadedModule> loaded_modules();

/// It rises with each library that is loaded.
std::uint64_t modules_ever_loaded();

}  // namespace lifetime
