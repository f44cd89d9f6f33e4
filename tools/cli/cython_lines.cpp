#include "tools/cli/cython_lines.hpp"

#include <filesystem>
#include <fstream>

namespace lifetime {
namespace {

namespace fs = std::filesystem;

/// The comment has it relative to the project, which is above the C file or the current folder.
std::string found_from(const fs::path& generated, const std::string& name) {
  std::error_code ignored;
  for (fs::path folder = generated.parent_path(); folder.has_relative_path();
       folder = folder.parent_path()) {
    if (exists(folder / name, ignored)) return folder / name;
  }
  return name;
}

std::map<long, std::string> marks_in(const std::string& file) {
  std::map<long, std::string> marks;
  std::map<std::string, std::string> paths;
  std::ifstream stream(file);
  std::string row;
  for (long number = 1; std::getline(stream, row); ++number) {
    const std::string_view line = trim(row);
    const std::size_t end = line.rfind("\":");
    if (!line.starts_with("/* \"") || end == std::string_view::npos || end < 4) continue;
    const auto [path, is_new] = paths.try_emplace(std::string(line.substr(4, end - 4)));
    if (is_new) path->second = found_from(file, path->first);
    marks[number] = path->second + std::string(line.substr(end + 1));
  }
  return marks;
}

}  // namespace

Place CythonLines::traced(Place place) {
  const std::size_t colon = place.line.rfind(':');
  if (place.symbol.find("__pyx_") == std::string::npos || colon == std::string::npos) return place;
  const auto [file, is_new] = files_.try_emplace(place.line.substr(0, colon));
  if (is_new) file->second = marks_in(file->first);
  const auto next = file->second.upper_bound(std::strtol(&place.line[colon + 1], nullptr, 10));
  if (next != file->second.begin()) place.line = std::prev(next)->second;
  return place;
}

}  // namespace lifetime
