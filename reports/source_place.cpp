#include "reports/source_place.hpp"

#include <charconv>
#include <cstdlib>
#include <filesystem>

#include "harness/model/source_files.hpp"
#include "reports/finding_groups.hpp"

namespace lifetime {
namespace {

namespace fs = std::filesystem;

std::optional<SourcePlace> place_at(const std::string& source) {
  const std::size_t colon = source.rfind(':');
  if (colon == std::string::npos) return std::nullopt;
  SourcePlace place;
  std::from_chars(source.data() + colon + 1, source.data() + source.size(), place.line);
  place.line = std::max(place.line, 1);
  std::error_code ignored;
  const char* workspace = std::getenv("GITHUB_WORKSPACE");
  const fs::path checkout = fs::weakly_canonical(workspace ? workspace : ".", ignored);
  const fs::path file = fs::path(source.substr(0, colon)).lexically_normal();
  const fs::path inside = fs::weakly_canonical(file, ignored).lexically_relative(checkout);
  const bool is_outside = inside.empty() || *inside.begin() == "..";
  place.file = is_outside ? moved_into(checkout, file) : inside;
  if (place.file.empty()) place.file = file;
  return place;
}

}  // namespace

std::optional<SourcePlace> place_of(const Run& run, const Finding& finding) {
  std::optional<SourcePlace> seen = place_at(source_of(run, finding));
  if (seen && seen->is_in_checkout()) return seen;
  // A line of the user's own is of more use than one in a library that was built elsewhere.
  const std::optional<SourcePlace> defined = place_at(source_of(run, {.key = finding.key}));
  return defined && (defined->is_in_checkout() || !seen) ? defined : seen;
}

std::optional<SourcePlace> faulty_place_of(const Run& run, const Finding& finding) {
  std::optional<SourcePlace> seen = place_at(source_of(run, finding));
  std::error_code ignored;
  return seen && fs::exists(seen->file, ignored) ? seen : place_of(run, finding);
}

}  // namespace lifetime
