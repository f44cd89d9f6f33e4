// lifetime-check-symbols LIBRARY OFFSET...: prints a line "SYMBOL<tab>FILE:LINE" for each offset,
// with a further such pair for each function that was inlined there, innermost first.
// A program of its own, so that the command needs no shared library, and outlives a damaged file.

#include <dwarf.h>
#include <elfutils/libdwfl.h>

#include <cstdio>
#include <cstdlib>
#include <map>
#include <memory>
#include <span>
#include <string>
#include <vector>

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

std::string line_in(Dwarf_Die* unit, const char* file, Dwarf_Word number) {
  Dwarf_Attribute attribute;
  if (!file) return "";
  const char* folder =
      *file == '/' ? nullptr : dwarf_formstring(dwarf_attr(unit, DW_AT_comp_dir, &attribute));
  return (folder ? std::string(folder) + "/" : "") + file + ":" + std::to_string(number);
}

const char* name_in(Dwarf_Die* function) {
  Dwarf_Attribute attribute;
  const char* linked =
      dwarf_formstring(dwarf_attr_integrate(function, DW_AT_linkage_name, &attribute));
  const char* name = linked ? linked : dwarf_diename(function);
  return name ? name : "";
}

Dwarf_Word number_in(Dwarf_Die* entry, unsigned name) {
  Dwarf_Attribute attribute;
  Dwarf_Word number = 0;
  dwarf_formudata(dwarf_attr(entry, name, &attribute), &number);
  return number;
}

/// Adds the functions under `parent` that have the address, outermost first.
bool find_functions(Dwarf_Die* parent, Dwarf_Addr address, std::vector<Dwarf_Die>& functions) {
  Dwarf_Die child;
  for (int status = dwarf_child(parent, &child); status == 0;
       status = dwarf_siblingof(&child, &child)) {
    const int tag = dwarf_tag(&child);
    if (dwarf_haspc(&child, address) > 0) {
      if (tag == DW_TAG_subprogram || tag == DW_TAG_inlined_subroutine) functions.push_back(child);
      find_functions(&child, address, functions);
      return true;
    }
    const bool may_have_code = tag == DW_TAG_namespace || tag == DW_TAG_structure_type ||
                               tag == DW_TAG_class_type ||
                               (tag == DW_TAG_subprogram && functions.empty());
    if (may_have_code && find_functions(&child, address, functions)) return true;
  }
  return false;
}

void print_places(Dwfl_Module* module, Dwarf_Addr address, const char* symbol) {
  Dwarf_Addr bias = 0;
  Dwarf_Die* unit = dwfl_module_addrdie(module, address, &bias);
  Dwfl_Line* row = unit ? dwfl_module_getsrc(module, address) : nullptr;
  int number = 0;
  const char* file =
      row ? dwfl_lineinfo(row, nullptr, &number, nullptr, nullptr, nullptr) : nullptr;
  std::string line = line_in(unit, file, number);
  std::vector<Dwarf_Die> functions;
  Dwarf_Files* files = nullptr;
  if (file && dwarf_getsrcfiles(unit, &files, nullptr) == 0)
    find_functions(unit, address - bias, functions);
  for (; functions.size() > 1; functions.pop_back()) {
    Dwarf_Die* inlined = &functions.back();
    std::printf("%s\t%s\t", name_in(inlined), line.c_str());
    line =
        line_in(unit, dwarf_filesrc(files, number_in(inlined, DW_AT_call_file), nullptr, nullptr),
                number_in(inlined, DW_AT_call_line));
  }
  std::printf("%s\t%s\n",
              *symbol != '\0' || functions.empty() ? symbol : name_in(&functions.front()),
              line.c_str());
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
    print_places(module, address, symbols.at(address).name);
  }
  return 0;
}
