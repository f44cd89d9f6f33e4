#include "harness/meters/loaded_module.hpp"

#include <sys/mman.h>
#include <unistd.h>

#include <atomic>
#include <bit>

namespace lifetime {
namespace {

bool is_function_slot(const ElfW(Rela) & relocation) {
  const auto type = ELF64_R_TYPE(relocation.r_info);
#ifdef __aarch64__
  return type == R_AARCH64_JUMP_SLOT || type == R_AARCH64_GLOB_DAT ||
         (type == R_AARCH64_ABS64 && relocation.r_addend == 0);
#else
  return type == R_X86_64_JUMP_SLOT || type == R_X86_64_GLOB_DAT ||
         (type == R_X86_64_64 && relocation.r_addend == 0);
#endif
}

}  // namespace

LoadedModule::LoadedModule(const dl_phdr_info& info)
    : file_(info.dlpi_name), base_(info.dlpi_addr), segments_(info.dlpi_phdr, info.dlpi_phnum) {
  const auto dynamic = std::ranges::find(segments_, PT_DYNAMIC, &ElfW(Phdr)::p_type);
  if (dynamic == segments_.end()) return;
  const auto value = [&](ElfW(Sxword) tag) -> ElfW(Addr) {
    const auto* entry = std::bit_cast<const ElfW(Dyn)*>(base_ + dynamic->p_vaddr);
    while (entry->d_tag != DT_NULL && entry->d_tag != tag) ++entry;
    return entry->d_tag == tag ? entry->d_un.d_val : 0;
  };
  // The loader relocates these entries only where they are writable.
  const auto address = [&](ElfW(Sxword) tag) {
    return value(tag) < base_ ? value(tag) + base_ : value(tag);
  };
  const auto table = [&](ElfW(Sxword) start, ElfW(Sxword) size) {
    return std::span(std::bit_cast<const ElfW(Rela)*>(address(start)),
                     value(size) / sizeof(ElfW(Rela)));
  };
  names_ = {std::bit_cast<const char*>(address(DT_STRTAB)), value(DT_STRSZ)};
  symbols_ = std::bit_cast<ElfW(Sym)*>(address(DT_SYMTAB));
  if (value(DT_GNU_HASH) != 0)
    hash_table_ = std::bit_cast<const std::uint32_t*>(address(DT_GNU_HASH));
  if (value(DT_VERSYM) != 0) versions_ = std::bit_cast<const ElfW(Versym)*>(address(DT_VERSYM));
  // Those that name no symbol come first, and are the most by far.
  relocations_ = {table(DT_RELA, DT_RELASZ).subspan(value(DT_RELACOUNT)),
                  table(DT_JMPREL, DT_PLTRELSZ)};
}

bool LoadedModule::holds(const void* address) const {
  return std::ranges::any_of(segments_, [&](const ElfW(Phdr) & segment) {
    return segment.p_type == PT_LOAD &&
           std::bit_cast<ElfW(Addr)>(address) - base_ - segment.p_vaddr < segment.p_memsz;
  });
}

std::pair<ElfW(Addr), ElfW(Addr)> LoadedModule::extent_of(ElfW(Word) segment_type) const {
  std::pair<ElfW(Addr), ElfW(Addr)> extent;
  for (const ElfW(Phdr) & segment : segments_) {
    if (segment.p_type != segment_type) continue;
    if (extent.second == 0) extent.first = base_ + segment.p_vaddr;
    extent.second = base_ + segment.p_vaddr + segment.p_memsz;
  }
  return extent;
}

const ElfW(Phdr) * LoadedModule::code_segment() const {
  const auto is_code = [](const ElfW(Phdr) & segment) {
    return segment.p_type == PT_LOAD && (segment.p_flags & PF_X) != 0;
  };
  if (std::ranges::count_if(segments_, is_code) != 1) return nullptr;
  return &*std::ranges::find_if(segments_, is_code);
}

std::pair<ElfW(Addr), ElfW(Addr)> LoadedModule::globals() const {
  for (const ElfW(Phdr) & segment : segments_) {
    const ElfW(Addr) start = std::max(base_ + segment.p_vaddr, sealed_data().second);
    const ElfW(Addr) end = base_ + segment.p_vaddr + segment.p_memsz;
    if (segment.p_type == PT_LOAD && (segment.p_flags & PF_W) != 0 && start < end)
      return {start, end};
  }
  return {};
}

std::span<ElfW(Sym)> LoadedModule::definitions() const {
  // The table has four numbers, a filter, buckets, and a word for each symbol from the first that
  // is hashed. A chain ends at an odd word.
  if (!hash_table_) return {};
  const std::uint32_t first = hash_table_[1];
  const std::span buckets(hash_table_ + 4 + 2 * hash_table_[2], hash_table_[0]);
  std::uint32_t last = buckets.empty() ? 0 : std::ranges::max(buckets);
  if (last < first) return {};
  while ((*(std::to_address(buckets.end()) + last - first) & 1U) == 0) ++last;
  return {symbols_ + first, symbols_ + last + 1};
}

const ElfW(Sym) * LoadedModule::definition_of(std::string_view name) const {
  constexpr ElfW(Versym) hidden = 0x8000;
  if (!hash_table_ || hash_table_[0] == 0) return nullptr;
  std::uint32_t hash = 5381;
  for (const unsigned char letter : name) hash = hash * 33 + letter;
  const std::uint32_t* buckets = hash_table_ + 4 + 2 * hash_table_[2];
  for (std::uint32_t number = buckets[hash % hash_table_[0]]; number != 0; ++number) {
    const ElfW(Sym) & symbol = symbols_[number];
    if (symbol.st_shndx != SHN_UNDEF && name == &names_[symbol.st_name] &&
        (!versions_ || (versions_[number] & hidden) == 0))
      return &symbol;
    if ((buckets[hash_table_[0] + number - hash_table_[1]] & 1U) != 0) break;
  }
  return nullptr;
}

void LoadedModule::for_each_import(const std::function<void(const char*, void**)>& visit) const {
  for (const std::span<const ElfW(Rela)> table : relocations_) {
    for (const ElfW(Rela) & relocation : table) {
      if (!is_function_slot(relocation)) continue;
      visit(names_.data() + symbols_[ELF64_R_SYM(relocation.r_info)].st_name,
            std::bit_cast<void**>(base_ + relocation.r_offset));
    }
  }
}

bool LoadedModule::overwrite(void* place, std::uintptr_t value) const {
  const auto page_size = static_cast<ElfW(Addr)>(getpagesize());
  const ElfW(Addr) offset = std::bit_cast<ElfW(Addr)>(place) - base_;
  int protection = PROT_READ;
  bool is_sealed = false;
  for (const ElfW(Phdr) & segment : segments_) {
    const ElfW(Addr) end = segment.p_vaddr + segment.p_memsz;
    if (offset < segment.p_vaddr || offset >= end) continue;
    if (segment.p_type == PT_GNU_RELRO) is_sealed = offset < end / page_size * page_size;
    if (segment.p_type != PT_LOAD) continue;
    if ((segment.p_flags & PF_W) != 0) protection |= PROT_WRITE;
    if ((segment.p_flags & PF_X) != 0) protection |= PROT_EXEC;
  }
  void* page = std::bit_cast<void*>(std::bit_cast<ElfW(Addr)>(place) / page_size * page_size);
  if (mprotect(page, page_size, protection | PROT_WRITE) != 0) return false;
  std::atomic_ref(*static_cast<std::uintptr_t*>(place)).store(value);
  mprotect(page, page_size, is_sealed ? PROT_READ : protection);
  return true;
}

std::vector<LoadedModule> loaded_modules() {
  std::vector<LoadedModule> modules;
  dl_iterate_phdr(
      [](dl_phdr_info* info, std::size_t, void* list) {
        static_cast<std::vector<LoadedModule>*>(list)->emplace_back(*info);
        return 0;
      },
      &modules);
  return modules;
}

std::uint64_t modules_ever_loaded() {
  std::uint64_t count = 0;
  dl_iterate_phdr(
      [](dl_phdr_info* info, std::size_t, void* result) {
        *static_cast<std::uint64_t*>(result) = info->dlpi_adds;
        return 1;
      },
      &count);
  return count;
}

}  // namespace lifetime
