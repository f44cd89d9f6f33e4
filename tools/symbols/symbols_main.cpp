// lifetime-check-symbols LIBRARY OFFSET...: prints a line "SYMBOL<tab>FILE:LINE" for each offset.
// A program of its own, so that the command needs no shared library, and outlives a damaged file.

#include <elfutils/libdwfl.h>

#include <cstdio>
#include <cstdlib>
#include <map>
#include <memory>
#include <span>

namespace {

struct Symbol {
  const char* name = "";
  Dwarf_Addr start = 0;
  bool is_global = false;
};

/// One pass for all addresses: libdw would read the whole table for each of them.
void find_symbols(Dwfl_Module* module, std::map<Dwarf_Addr, Symbol>& symbols) {
  for (int index = 1, count = dwfl_module_getsymtab(module); index < count; ++index) {
    GElf_Sym entry{};
    GElf_Addr start = 0;
    const char* name =
        dwfl_module_getsym_info(module, index, &entry, &start, nullptr, nullptr, nullptr);
    if (!name || entry.st_shndx == SHN_UNDEF || GELF_ST_TYPE(entry.st_info) == STT_TLS) continue;
    const bool is_global = GELF_ST_BIND(entry.st_info) == STB_GLOBAL;
    for (auto inside = symbols.lower_bound(start);
         inside != symbols.end() && inside->first - start < entry.st_size; ++inside) {
      Symbol& known = inside->second;
      if (start > known.start || (start == known.start && is_global && !known.is_global))
        known = {name, start, is_global};
    }
  }
}

}  // namespace

int main(int argc, char** argv) {
  if (argc < 2) return 2;
  // libdw would otherwise ask servers for debug information.
  unsetenv("DEBUGINFOD_URLS");
  Dwfl_Callbacks callbacks{};
  callbacks.find_debuginfo = dwfl_standard_find_debuginfo;
  callbacks.section_address = dwfl_offline_section_address;
  const std::unique_ptr<Dwfl, decltype(&dwfl_end)> session(dwfl_begin(&callbacks), dwfl_end);
  Dwfl_Module* module = dwfl_report_elf(session.get(), argv[1], argv[1], -1, 0, true);
  if (!module || dwfl_report_end(session.get(), nullptr, nullptr) != 0) return 1;
  const std::span words = std::span(argv, argc).subspan(2);
  std::map<Dwarf_Addr, Symbol> symbols;
  for (const char* word : words) symbols.try_emplace(std::strtoull(word, nullptr, 16));
  find_symbols(module, symbols);
  for (const char* word : words) {
    const Dwarf_Addr address = std::strtoull(word, nullptr, 16);
    std::printf("%s\t", symbols.at(address).name);
    int number = 0;
    Dwfl_Line* line = dwfl_module_getsrc(module, address);
    const char* file =
        line ? dwfl_lineinfo(line, nullptr, &number, nullptr, nullptr, nullptr) : nullptr;
    const char* folder = file && *file != '/' ? dwfl_line_comp_dir(line) : nullptr;
    if (folder) std::printf("%s/", folder);
    if (file) std::printf("%s:%d", file, number);
    std::putchar('\n');
  }
  return 0;
}
