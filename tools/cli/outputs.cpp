#include "tools/cli/outputs.hpp"

#include "reports/output_file.hpp"

namespace lifetime {
namespace {

namespace fs = std::filesystem;

fs::path place_of(const std::string& file) {
  std::error_code ignored;
  return weakly_canonical(fs::absolute(behind_links(file), ignored), ignored);
}

bool is_same_file(const std::string& one, const std::string& other) {
  std::error_code ignored;
  return !other.empty() && !fs::is_other(one, ignored) &&
         (fs::equivalent(one, other, ignored) || place_of(one) == place_of(other));
}

bool is_code(const std::string& file) {
  const Strings endings{".py", ".pyc", ".so", ".jar", ".dll"};
  const fs::path place = place_of(file);
  std::error_code ignored;
  return fs::is_regular_file(place, ignored) &&
         (contains(endings, place.extension().string()) ||
          place.filename().string().find(".so.") != std::string::npos);
}

bool is_part_of(const std::string& output, const std::string& loaded) {
  std::error_code ignored;
  if (fs::equivalent(output, loaded, ignored)) return true;
  // A package may load its other modules later.
  return fs::is_directory(loaded, ignored) && is_code(output) &&
         place_of(output).string().starts_with((place_of(loaded) / "").string());
}

}  // namespace

void check_outputs(const Strings& outputs, const Strings& inputs) {
  Strings taken = inputs;
  for (const std::string& output : outputs) {
    if (output.empty()) continue;
    if (std::ranges::any_of(
            taken, [&](const std::string& other) { return is_same_file(output, other); })) {
      throw InputError(
          text("{} is named twice, and would be overwritten; choose another path", output));
    }
    check_writable(output);
    taken.push_back(output);
  }
}

void check_data_outputs(const Strings& outputs, const Strings& inputs) {
  check_outputs(outputs, inputs);
  for (const std::string& output : outputs) {
    if (!output.empty() && is_code(output))
      throw InputError(text(
          "{} is a module or a library, and would be overwritten; choose another path", output));
  }
}

void protect_targets(Settings& settings, Strings outputs) {
  std::error_code ignored;
  std::erase_if(outputs,
                [&](const std::string& file) { return !fs::is_regular_file(file, ignored); });
  settings.on_load = [outputs = std::move(outputs)](const Strings& files) {
    for (const std::string& output : outputs) {
      if (std::ranges::any_of(files,
                              [&](const std::string& file) { return is_part_of(output, file); }))
        throw InputError(text(
            "{} is a part of the target, and would be overwritten; choose another path", output));
    }
  };
}

}  // namespace lifetime
