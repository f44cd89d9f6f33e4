// lifetime-check-symbols LIBRARY OFFSET...: prints a line "SYMBOL<tab>FILE:LINE" for each offset.
// A program of its own, so that the command needs no shared library, and outlives a damaged file.

#include <elfutils/libdwfl.h>

#include <cstdio>
#include <cstdlib>
#include <memory>
#include <span>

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
  for (const char* word : std::span(argv, argc).subspan(2)) {
    const Dwarf_Addr address = std::strtoull(word, nullptr, 16);
    GElf_Off offset = 0;
    GElf_Sym symbol{};
    const char* name =
        dwfl_module_addrinfo(module, address, &offset, &symbol, nullptr, nullptr, nullptr);
    // In a stripped library, the nearest symbol is another function's.
    std::printf("%s\t", name && offset < symbol.st_size ? name : "");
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
