#include "harness/process/symbols.hpp"

#include <cxxabi.h>
#include <elf.h>

#include <cstring>
#include <filesystem>
#include <fstream>
#include <memory>

namespace lifetime {
namespace {

template <class Item>
std::vector<Item> read_items(std::ifstream& file, std::uint64_t offset, std::uint64_t count) {
  constexpr std::uint64_t most_bytes = std::uint64_t{1} << 28;
  if (count > most_bytes / sizeof(Item)) return {};
  std::vector<Item> items(count);
  file.seekg(static_cast<std::streamoff>(offset));
  file.read(reinterpret_cast<char*>(items.data()),
            static_cast<std::streamsize>(count * sizeof(Item)));
  return file ? items : std::vector<Item>{};
}

/// The function that contains the address; empty if the module does not name it.
std::string function_at(const std::string& module, std::uint64_t address) {
  std::ifstream file(module, std::ios::binary);
  const auto header = read_items<Elf64_Ehdr>(file, 0, 1);
  if (header.empty() || std::memcmp(header[0].e_ident, ELFMAG, SELFMAG) != 0) return "";
  const auto sections = read_items<Elf64_Shdr>(file, header[0].e_shoff, header[0].e_shnum);
  for (const Elf64_Shdr& table : sections) {
    if (table.sh_type != SHT_SYMTAB && table.sh_type != SHT_DYNSYM) continue;
    if (table.sh_link >= sections.size()) continue;
    for (const Elf64_Sym& symbol :
         read_items<Elf64_Sym>(file, table.sh_offset, table.sh_size / sizeof(Elf64_Sym))) {
      if (ELF64_ST_TYPE(symbol.st_info) != STT_FUNC ||
          address - symbol.st_value >= symbol.st_size) {
        continue;
      }
      std::string name;
      file.seekg(static_cast<std::streamoff>(sections[table.sh_link].sh_offset + symbol.st_name));
      std::getline(file, name, '\0');
      return name;
    }
  }
  return "";
}

/// Parameters and template arguments can fill a screen.
std::string without_parameters(std::string_view full) {
  std::string name;
  int depth = 0;
  for (const char letter : full) {
    // The parentheses of an anonymous namespace leave its colons behind.
    if (depth == 0 && letter == ':' && (name.empty() || name.ends_with("::"))) continue;
    const bool is_operator = depth == 0 && name.ends_with("operator");
    if ((letter == '<' || letter == '(') && !is_operator) ++depth;
    if (depth == 0) name += letter;
    if ((letter == '>' || letter == ')') && depth > 0) --depth;
  }
  return name;
}

std::string readable(const std::string& mangled) {
  const std::unique_ptr<char, decltype(&std::free)> full(
      abi::__cxa_demangle(mangled.c_str(), nullptr, nullptr, nullptr), &std::free);
  return full && mangled.starts_with("_Z") ? without_parameters(full.get()) : mangled;
}

/// "f(int) (in /lib/x.so)" or "f(int) (x.cpp:3)", in the form that other frames have.
std::string valgrind_frame(const std::string& frame) {
  const std::size_t open = frame.rfind(" (");
  if (open == std::string::npos) return frame;
  const std::size_t slash = frame.rfind('/');
  return text("{} ({}", without_parameters(frame.substr(0, open)),
              frame.substr(slash != std::string::npos && slash > open ? slash + 1 : open + 2));
}

bool is_in_any(const std::string& frame, std::initializer_list<std::string_view> places) {
  return std::ranges::any_of(places,
                             [&](auto& place) { return frame.find(place) != std::string::npos; });
}

/// The heap counter or a tool, standing in for a function of libc's.
bool is_interposed(const std::string& frame) {
  return is_in_any(frame, {"/liblifetime_check_heap", "/proc/self/fd/", "/vgpreload_",
                           "(vg_replace_malloc", "/libasan.so", "/libtsan.so", "/libclang_rt."});
}

bool is_harness(const std::string& frame) { return is_in_any(frame, {"/liblifetime_check_"}); }

}  // namespace

const std::string& Symbols::name(const std::string& frame) {
  const auto [entry, is_new] = known_.try_emplace(frame);
  if (!is_new) return entry->second;
  if (frame.starts_with(named_frame_mark)) return entry->second = valgrind_frame(frame.substr(1));
  const std::size_t plus = frame.rfind('+');
  const std::filesystem::path module = frame.substr(0, plus);
  const std::uint64_t address = std::strtoull(frame.c_str() + plus + 1, nullptr, 16);
  const std::string function = function_at(module, address);
  const std::string file = module.filename();
  entry->second = function.empty() ? text("{}+0x{:x}", file, address)
                                   : text("{} ({})", readable(function), file);
  return entry->second;
}

std::vector<Stack> Symbols::name_frames(const std::vector<Stack>& stacks) {
  constexpr std::size_t most_frames = 16;
  std::vector<Stack> named;
  for (const Stack& stack : stacks) {
    Stack shown{stack.title};
    for (const std::string& frame : stack.frames) {
      if (is_interposed(frame)) continue;
      if (shown.frames.size() == most_frames || (is_harness(frame) && !shown.frames.empty())) break;
      if (!is_harness(frame)) shown.frames.push_back(name(frame));
    }
    if (!shown.frames.empty()) named.push_back(shown);
  }
  return named;
}

}  // namespace lifetime
