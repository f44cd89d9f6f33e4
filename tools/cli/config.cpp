#include "tools/cli/config.hpp"

#include "scenarios/catalogue.hpp"
#include "tools/cli/limits.hpp"
#include "tools/cli/targets.hpp"

namespace lifetime {
namespace {

namespace fs = std::filesystem;

constexpr std::int64_t config_schema = 1;

std::string resolved(const fs::path& folder, const std::string& path) {
  return path.empty() || folder.empty() ? path : (folder / path).string();
}

/// The keys that the top level and a target both have.
TargetOptions read_locations(const TomlTable& table, const fs::path& folder) {
  TargetOptions options{.python = table.string("python").value_or(""),
                        .lib = resolved(folder, table.string("lib").value_or(""))};
  options.threads = table.boolean("threads");
  // A bare name is looked up on PATH.
  if (contains(options.python, '/')) options.python = resolved(folder, options.python);
  for (const std::string& entry : table.strings("python_path").value_or(Strings{})) {
    options.python_path.push_back(resolved(folder, entry));
  }
  return options;
}

std::string resolved_spec(const fs::path& folder, const std::string& spec) {
  return is_adapter_file(spec) ? resolved(folder, spec) : spec;
}

ConfiguredTarget read_target(const TomlTable& table, const fs::path& folder) {
  table.allow_only(
      {"target", "name", "python", "python_path", "lib", "via", "make", "tensors", "threads"});
  ConfiguredTarget target{resolved_spec(folder, table.required("target", table.string("target"))),
                          table.string("name").value_or(""), read_locations(table, folder)};
  if (table.has("name") && !std::ranges::all_of(split(target.name, '.'), is_plain_name)) {
    throw table.error("name", "a name stands in case ids; use letters, digits, '.', '_' and '-'");
  }
  target.options.via = table.string("via").value_or("");
  target.options.make = table.string("make").value_or("");
  target.options.tensors = table.strings("tensors").value_or(Strings{});
  table.at("tensors", [&] { return users_tensors(target.options.tensors); });
  table.at("target", [&] { check_spec(target.spec); });
  return target;
}

void read_limits(const TomlTable& table, CheckOptions& options) {
  // One at a time, so that a complaint has the right line.
  const auto check = [&](const char* key) {
    table.at(key, [&] { return settings_from(options); });
  };
  options.iterations = table.integer("iterations", INT64_MIN, INT64_MAX);
  check("iterations");
  options.jobs = table.integer("jobs", INT64_MIN, INT64_MAX);
  check("jobs");
  options.timeout = table.number("timeout");
  check("timeout");
  options.max_memory = table.string("max_memory").value_or("");
  check("max_memory");
  options.filters = table.strings("filters").value_or(Strings{});
  options.strict = table.boolean("strict");
  options.exhaustive = table.boolean("exhaustive");
  options.deep = table.boolean("deep");
}

template <class Value>
void fill_in(Value& value, const Value& fallback) {
  if (value == Value{}) value = fallback;
}

}  // namespace

Config read_config(const std::string& named) {
  constexpr const char* usual_name = "lifetime-check.toml";
  std::error_code ignored;
  if (named.empty() && !fs::exists(usual_name, ignored)) return {};
  Config config{.file = named.empty() ? usual_name : named};
  const TomlTable& table = config.table.emplace(TomlTable::read(config.file, config_schema));
  table.allow_only({"schema", "targets", "baseline", "strict", "python", "python_path", "lib",
                    "filters", "iterations", "jobs", "timeout", "max_memory", "tensors",
                    "lifecycles", "threads", "exhaustive", "deep"});
  const fs::path folder = fs::path(config.file).parent_path();
  config.baseline = resolved(folder, table.string("baseline").value_or(""));
  config.check.target = read_locations(table, folder);
  config.check.target.home = folder;
  read_limits(table, config.check);
  if (table.has_tables("targets")) {
    for (const TomlTable& target : table.tables("targets"))
      config.targets.push_back(read_target(target, folder));
    return config;
  }
  for (const std::string& spec : table.strings("targets").value_or(Strings{})) {
    config.targets.push_back({resolved_spec(folder, spec)});
    table.at("targets", [&] { check_spec(config.targets.back().spec); });
  }
  return config;
}

TargetOptions with_defaults(TargetOptions first, const TargetOptions& second) {
  using Options = TargetOptions;
  for (const auto word :
       {&Options::python, &Options::lib, &Options::via, &Options::make, &Options::home}) {
    fill_in(first.*word, second.*word);
  }
  fill_in(first.threads, second.threads);
  fill_in(first.tensors, second.tensors);
  fill_in(first.python_path, second.python_path);
  return first;
}

CheckOptions with_defaults(CheckOptions first, const CheckOptions& second) {
  fill_in(first.filters, second.filters);
  fill_in(first.iterations, second.iterations);
  fill_in(first.jobs, second.jobs);
  fill_in(first.timeout, second.timeout);
  fill_in(first.max_memory, second.max_memory);
  fill_in(first.strict, second.strict);
  fill_in(first.exhaustive, second.exhaustive);
  fill_in(first.deep, second.deep);
  return first;
}

}  // namespace lifetime
