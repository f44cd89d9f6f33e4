#include "harness/model/source_files.hpp"

#include <fstream>
#include <numeric>

#include "harness/model/text.hpp"

namespace lifetime {

namespace fs = std::filesystem;

fs::path moved_into(const fs::path& checkout, const fs::path& file) {
  std::error_code ignored;
  if (file.empty() || exists(file, ignored)) return {};
  for (auto first = std::next(file.begin()); std::distance(first, file.end()) >= 2; ++first) {
    const fs::path end = std::accumulate(first, file.end(), fs::path(), std::divides{});
    if (is_regular_file(checkout / end, ignored)) return end;
  }
  return {};
}

std::string text_at(const std::string& source) {
  constexpr std::size_t longest = 140;
  const std::size_t colon = source.rfind(':');
  if (colon == std::string::npos) return "";
  fs::path file = fs::path(source.substr(0, colon)).lexically_normal();
  std::error_code ignored;
  if (!exists(file, ignored)) file = moved_into(".", file);
  if (!is_regular_file(file, ignored)) return "";
  std::ifstream stream(file);
  std::string line;
  for (long left = std::strtol(&source[colon + 1], nullptr, 10); left > 0; --left) {
    if (!std::getline(stream, line)) return "";
  }
  line = trim(line);
  return line.size() > longest ? line.substr(0, longest) + "..." : line;
}

}  // namespace lifetime
