#include "harness/meters/snapshot/unread_globals.hpp"

#include <fcntl.h>

#include <algorithm>
#include <set>

#include "harness/meters/loaded_module.hpp"
#include "harness/meters/snapshot/x86_64.hpp"
#include "harness/run/wire/channel.hpp"

namespace lifetime::snapshot {
namespace {

template <class Item>
std::vector<Item> items_in(const Descriptor& file, std::size_t offset, std::size_t count) {
  std::vector<Item> items(count);
  const auto size = static_cast<ssize_t>(count * sizeof(Item));
  if (pread(file.number(), items.data(), size, static_cast<off_t>(offset)) != size) items.clear();
  return items;
}

/// A member of a struct or an array may be reached from the address of the whole.
std::set<Address> static_pointers_among(const Descriptor& file, const LoadedModule& module,
                                        const std::set<Address>& places) {
  std::set<Address> found;
  for (const ElfW(Ehdr) & header : items_in<ElfW(Ehdr)>(file, 0, 1)) {
    for (const auto& section : items_in<ElfW(Shdr)>(file, header.e_shoff, header.e_shnum)) {
      if (section.sh_type != SHT_SYMTAB) continue;
      // The local symbols come first.
      for (const auto& symbol : items_in<ElfW(Sym)>(file, section.sh_offset, section.sh_info)) {
        if (ELF64_ST_TYPE(symbol.st_info) == STT_OBJECT && symbol.st_size == sizeof(Address) &&
            places.contains(module.base() + symbol.st_value))
          found.insert(module.base() + symbol.st_value);
      }
    }
  }
  return found;
}

}  // namespace

std::vector<Address> unread_globals_among(const std::vector<Address>& places) {
  std::vector<Address> unread;
  for (const LoadedModule& module :
       places.empty() ? std::vector<LoadedModule>{} : loaded_modules()) {
    std::set<Address> own;
    std::ranges::copy_if(places, std::inserter(own, own.end()),
                         [&](Address place) { return module.holds(&at<char>(place)); });
    const ElfW(Phdr)* segment = module.code_segment();
    if (own.empty() || !segment) continue;
    const Descriptor file(open(module.file().c_str(), O_RDONLY | O_CLOEXEC));
    own = static_pointers_among(file, module, own);
    if (own.empty()) continue;
    // From the file, since in memory the first instructions of some functions have been moved.
    own = only_stored_to(items_in<std::uint8_t>(file, segment->p_offset, segment->p_filesz),
                         module.base() + segment->p_vaddr, own);
    // A table may have its address.
    for (const auto& [start, end] : {module.sealed_data(), module.globals()}) {
      for (Address place = start / 8 * 8; place + 8 <= end && !own.empty(); place += 8)
        own.erase(at<Address>(place));
    }
    unread.insert(unread.end(), own.begin(), own.end());
  }
  return unread;
}

}  // namespace lifetime::snapshot
