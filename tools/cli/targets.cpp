#include "tools/cli/targets.hpp"

#include "scenarios/catalogue.hpp"
#include "scenarios/faults/fault.hpp"
#include "tools/cli/installation.hpp"
#include "tools/cli/managed/managed_targets.hpp"
#include "tools/cli/native_libraries.hpp"
#include "tools/cli/programs.hpp"

namespace lifetime {
namespace {

namespace fs = std::filesystem;

constexpr std::string_view adapter_suffix = "_adapter.py";

bool is_function_reference(const std::string& reference) {
  const Strings parts = split(reference, ':');
  return parts.size() == 2 && std::ranges::all_of(parts, is_dotted_name);
}

/// What follows "python:"; empty for other targets.
std::string python_subject(const std::string& spec) {
  constexpr std::string_view prefix = "python:";
  return spec.starts_with(prefix) ? spec.substr(prefix.size()) : "";
}

void add_argument(Strings& arguments, const char* option, const std::string& value) {
  if (!value.empty()) arguments.insert(arguments.end(), {option, value});
}

void refuse_make(const TargetOptions& options) {
  if (!options.make.empty())
    throw InputError("--make needs a Python target; remove it, or name one");
}

Launch native_launch(const fs::path& plugin, const std::string& argument,
                     const TargetOptions& options) {
  refuse_make(options);
  return {.host = HostKind::native,
          .command = {installed("lifetime-check-worker")},
          .target_words = {plugin, argument}};
}

Launch python_launch(const char* kind, const std::string& subject, const TargetOptions& options) {
  if (!options.make.empty() && !is_function_reference(options.make)) {
    throw InputError(
        text("--make '{}' is not MODULE:FUNCTION; write it as in mylib:ones", options.make));
  }
  Launch launch{.host = HostKind::python,
                .command = {find_python(options.python), installed("python/worker.py"),
                            installed("liblifetime_check_engine.so")},
                .target_words = {kind, subject, options.via, options.make}};
  Strings folders;
  for (const std::string& folder : options.python_path) folders.push_back(fs::absolute(folder));
  if (const char* inherited = std::getenv("PYTHONPATH")) folders.emplace_back(inherited);
  if (!options.python_path.empty())
    launch.environment.push_back("PYTHONPATH=" + join(folders, ":"));
  if (!options.home.empty())
    launch.environment.push_back("LIFETIME_CHECK_HOME=" + fs::absolute(options.home).string());
  add_argument(launch.replay_arguments, "--python", options.python);
  add_argument(launch.replay_arguments, "--via", options.via);
  add_argument(launch.replay_arguments, "--make", options.make);
  return launch;
}

Launch reference_launch(const std::string& spec, const TargetOptions& options) {
  const std::size_t colon = spec.find(':');
  const std::string fault = colon == std::string::npos ? "" : spec.substr(colon + 1);
  Launch launch = native_launch(installed("targets/reference.so"), fault, options);
  launch.name = spec;
  return launch;
}

Launch file_launch(const std::string& spec, const TargetOptions& options) {
  const fs::path file = fs::absolute(spec);
  Launch launch = spec.ends_with(".py") ? python_launch("file", file, options)
                                        : native_launch(file, options.lib, options);
  if (spec.ends_with(".py")) launch.checks_name = checks_name(spec);
  add_argument(launch.replay_arguments, "--lib", options.lib);
  add_argument(launch.replay_arguments, "--adapter", spec);
  return launch;
}

Launch library_launch(const NativeLibrary& library, const TargetOptions& options) {
  Launch launch = native_launch(installed(text("targets/{}.so", library.name)),
                                find_library(library, options), options);
  add_argument(launch.replay_arguments, "--lib", options.lib);
  if (options.lib.empty()) add_argument(launch.replay_arguments, "--python", options.python);
  return launch;
}

Launch built_in_launch(const std::string& spec, const TargetOptions& options) {
  if (const auto* library = find_named(native_libraries, spec))
    return library_launch(*library, options);
  const std::string file = join(split(spec, '-'), "_") + std::string(adapter_suffix);
  return python_launch("file", installed("targets") / file, options);
}

Launch managed_launch(const ManagedRuntime& runtime, const std::string& spec,
                      const TargetOptions& options) {
  refuse_make(options);
  const bool is_built_in = spec == runtime.target;
  Launch launch = runtime.launch(is_built_in ? fs::path() : fs::absolute(spec), options);
  add_argument(launch.replay_arguments, "--lib", options.lib);
  if (options.lib.empty()) add_argument(launch.replay_arguments, "--python", options.python);
  if (!is_built_in) add_argument(launch.replay_arguments, "--adapter", spec);
  return launch;
}

const ManagedRuntime* managed_runtime_of(const std::string& spec) {
  for (const ManagedRuntime& runtime : managed_runtimes) {
    if (spec == runtime.target || spec.ends_with(runtime.suffix)) return &runtime;
  }
  return nullptr;
}

Launch launch_by_kind(const std::string& spec, const TargetOptions& options) {
  const std::string subject = python_subject(spec);
  if (is_function_reference(subject)) return python_launch("function", subject, options);
  if (!options.via.empty()) {
    throw InputError(
        text("--via is for a function, and '{}' is none; name one as "
             "python:MODULE:FUNCTION",
             spec));
  }
  if (is_dotted_name(subject)) return python_launch("module", subject, options);
  if (split(spec, ':').front() == "reference") return reference_launch(spec, options);
  if (const auto* runtime = managed_runtime_of(spec))
    return managed_launch(*runtime, spec, options);
  return is_adapter_file(spec) ? file_launch(spec, options) : built_in_launch(spec, options);
}

Strings built_in_targets() {
  Strings known = python_targets();
  known.emplace_back("reference");
  for (const NativeLibrary& library : native_libraries) known.emplace_back(library.name);
  for (const ManagedRuntime& runtime : managed_runtimes) known.emplace_back(runtime.target);
  return known;
}

}  // namespace

Strings python_targets() {
  Strings names;
  for (const fs::directory_entry& entry : fs::directory_iterator(installed("targets"))) {
    const std::string file = entry.path().filename();
    if (!file.ends_with(adapter_suffix)) continue;
    names.push_back(join(split(file.substr(0, file.size() - adapter_suffix.size()), '_'), "-"));
  }
  std::ranges::sort(names);
  return names;
}

bool is_dotted_name(const std::string& name) {
  return std::ranges::all_of(split(name, '.'), is_plain_name);
}

std::string checks_name(const std::string& file) {
  std::string name;
  for (const char letter : fs::path(file).stem().string()) {
    const bool is_plain = is_plain_name({&letter, 1}) || (letter == '.' && !name.empty());
    if (is_plain || (!name.empty() && !name.ends_with('-'))) name += is_plain ? letter : '-';
  }
  return is_dotted_name(name) ? name : "checks";
}

bool is_built_in(const std::string& spec) { return contains(built_in_targets(), spec); }

bool is_adapter_file(const std::string& spec) {
  return !spec.starts_with("python:") &&
         contains(Strings{".py", ".so", ".jar", ".dll"}, fs::path(spec).extension().string());
}

void replay_without_adapter(Launch& launch) {
  Strings& replay = launch.replay_arguments;
  if (const auto option = std::ranges::find(replay, "--adapter"); option != replay.end())
    replay.erase(option, option + 2);
}

void check_spec(const std::string& spec) {
  Strings known = built_in_targets();
  const std::string subject = python_subject(spec);
  std::error_code ignored;
  if (contains(known, spec) || is_dotted_name(subject) || is_function_reference(subject)) return;
  if (spec.starts_with("python:")) {
    throw InputError(
        text("'{}' names no module; write python:MODULE or python:MODULE:FUNCTION", spec));
  }
  if (spec.starts_with("reference:")) {
    const std::string fault = spec.substr(spec.find(':') + 1);
    if (reference::find_fault(fault)) return;
    known.clear();
    for (const reference::FaultInfo& info : reference::faults) known.emplace_back(info.name);
    throw InputError(text("unknown fault '{}'; {} `lifetime-check list` shows them all", fault,
                          suggestion(fault, known)));
  }
  if (!is_adapter_file(spec)) {
    throw InputError(text("unknown target '{}'; {} (or name python:MODULE or an adapter's file)",
                          spec, suggestion(spec, known)));
  }
  if (!fs::is_regular_file(spec, ignored))
    throw InputError(text("there is no adapter file or checks file '{}'; check the path", spec));
}

Launch launch_for(const std::string& spec, const TargetOptions& options) {
  check_spec(spec);
  Launch launch = launch_by_kind(spec, options);
  launch.spec = spec;
  // An adapter says whether its library bears threads. A bare module or function has not.
  launch.threads = python_subject(spec).empty() ? options.threads : options.threads.value_or(false);
  if (options.threads == true) launch.replay_arguments.emplace_back("--threads");
  launch.tensors = users_tensors(options.tensors);
  launch.preload = installed("liblifetime_check_heap.so");
  for (const std::string& tensor : options.tensors) {
    add_argument(launch.replay_arguments, "--tensor", tensor);
  }
  return launch;
}

}  // namespace lifetime
