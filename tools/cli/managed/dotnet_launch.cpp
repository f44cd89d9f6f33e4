#include <cstring>

#include "harness/model/errors.hpp"
#include "tools/cli/installation.hpp"
#include "tools/cli/managed/compilation.hpp"
#include "tools/cli/managed/managed_targets.hpp"
#include "tools/cli/native_libraries.hpp"
#include "tools/cli/programs.hpp"

namespace lifetime {
namespace {

namespace fs = std::filesystem;

struct Sdk {
  fs::path dotnet;
  fs::path compiler;
  /// The folder of the runtime's assemblies, named after its version.
  fs::path framework;
};

/// Empty if no version in the folder has the file.
fs::path newest_with(const fs::path& folder, const fs::path& file) {
  fs::path newest;
  std::error_code ignored;
  for (const fs::directory_entry& entry : fs::directory_iterator(folder, ignored)) {
    const fs::path& version = entry.path();
    if (exists(version / file, ignored) && strverscmp(version.c_str(), newest.c_str()) > 0) {
      newest = version;
    }
  }
  return newest;
}

Sdk find_sdk() {
  const fs::path compiler = "Roslyn/bincore/csc.dll";
  const fs::path dotnet = find_runtime("DOTNET_ROOT", "", "dotnet");
  if (!dotnet.empty()) {
    const fs::path root = dotnet.parent_path();
    const fs::path sdk = newest_with(root / "sdk", compiler);
    const fs::path framework = newest_with(root / "shared/Microsoft.NETCore.App", "libcoreclr.so");
    if (!sdk.empty() && !framework.empty()) return {dotnet, sdk / compiler, framework};
  }
  throw CannotCheck(
      "there is no .NET SDK in DOTNET_ROOT or, without that, on PATH; install one of version 8 or "
      "later, such as conda-forge's dotnet-sdk");
}

/// For the compiler and the worker alike: no files in /tmp, no need of ICU, and a quick start.
Strings common_variables() {
  return {"DOTNET_EnableDiagnostics=0", "DOTNET_LTTNG=0", "DOTNET_SYSTEM_GLOBALIZATION_INVARIANT=1",
          "DOTNET_EnableWriteXorExecute=0", "DOTNET_gcServer=0", "DOTNET_gcConcurrent=0",
          // 256 MiB, so that no collection falls inside a window.
          "DOTNET_GCgen0size=10000000"};
}

/// An adapter that is compiled into the worker.
struct BuiltIn {
  Strings inputs;
  std::string_view mend = "it needs a .NET SDK of version 8 or later";
};

void compile_worker(const Sdk& sdk, const fs::path& worker, const BuiltIn& built_in) {
  Strings command = common_variables();
  command.insert(command.begin(), "env");
  command.insert(command.end(), {sdk.dotnet, sdk.compiler, "-nologo", "-noconfig", "-optimize",
                                 "-unsafe", "-nullable", text("-out:\"{}\"", worker.string())});
  for (const std::string& assembly : files_in(sdk.framework, ".dll")) {
    command.push_back(text("-reference:\"{}\"", assembly));
  }
  compile(command, {files_in(installed("dotnet"), ".cs"), built_in.inputs}, built_in.mend);
}

/// The runtime would load the system's C++ library first, which may be too old for the target.
void preload_cxx_library(const fs::path& library, Strings& variables) {
  std::error_code ignored;
  if (!is_regular_file(library, ignored)) return;
  const std::string own = dependency_of(library, "libstdc++");
  if (own.empty() || own.find_first_of(" :") != std::string::npos) return;
  const char* users = std::getenv("LD_PRELOAD");
  variables.push_back(users ? text("LD_PRELOAD={}:{}", users, own) : "LD_PRELOAD=" + own);
}

/// Has the runtime reach its collector through the engine, which then sees every GCHandle.
void watch_handles(const Sdk& sdk, Strings& variables) {
  // The first is the one that the runtime has built in.
  for (const char* name : {"libclrgcexp.so", "libclrgc.so"}) {
    std::error_code ignored;
    if (!exists(sdk.framework / name, ignored)) continue;
    const fs::path engine = installed("liblifetime_check_engine.so");
    variables.push_back("LIFETIME_CHECK_COLLECTOR=" + (sdk.framework / name).string());
    // .NET 8 knows only a name, which it appends to its own folder.
    variables.push_back(sdk.framework.filename().string().starts_with("8.")
                            ? "DOTNET_GCName=" + relative(engine, sdk.framework).string()
                            : "DOTNET_GCPath=" + engine.string());
    return;
  }
}

/// `library` is what the adapter is given, and `native` the shared library that it will load.
Launch launch_of(const Sdk& sdk, const fs::path& adapter, const BuiltIn& built_in,
                 const fs::path& library, const fs::path& native) {
  const std::shared_ptr<fs::path> scratch = make_scratch_folder();
  const fs::path worker = *scratch / "LifetimeCheck.Worker.dll";
  compile_worker(sdk, worker, built_in);
  Launch launch{
      .command = {sdk.dotnet, "exec", "--runtimeconfig", installed("dotnet/runtimeconfig.json"),
                  "--fx-version", sdk.framework.filename(), worker,
                  installed("liblifetime_check_engine.so"), adapter.empty() ? worker : adapter,
                  library},
      .environment = common_variables(),
      .scratch = scratch};
  // Compiling hot methods again would allocate in the middle of the loops.
  launch.environment.emplace_back("DOTNET_TieredCompilation=0");
  // The map names the managed frames of a stack.
  launch.environment.emplace_back("DOTNET_PerfMapEnabled=3");
  launch.environment.push_back("DOTNET_PerfMapJitDumpPath=" + scratch->string());
  watch_handles(sdk, launch.environment);
  preload_cxx_library(native, launch.environment);
  return launch;
}

/// Where a published project has it, or else a built one; past any link. Empty if neither does.
fs::path native_library_in(const fs::path& folder, const char* name) {
  std::error_code ignored;
  for (const fs::path& file : {folder / name, folder / "runtimes/linux-x64/native" / name}) {
    if (is_regular_file(file, ignored)) return canonical(file);
  }
  return {};
}

}  // namespace

Launch dotnet_launch(const fs::path& adapter, const TargetOptions& options) {
  const Sdk sdk = find_sdk();
  if (!adapter.empty()) {
    const fs::path library = options.lib.empty() ? fs::path() : fs::absolute(options.lib);
    return launch_of(sdk, adapter, {}, library, library);
  }
  const fs::path libtorch = find_library(*find_named(native_libraries, "libtorch"), options);
  return launch_of(sdk, {}, {files_in(installed("targets/dotnet"), ".cs")}, libtorch, libtorch);
}

Launch torchsharp_launch(const fs::path&, const TargetOptions& options) {
  const Sdk sdk = find_sdk();
  const fs::path folder = options.lib.empty() ? fs::path() : fs::absolute(options.lib);
  const fs::path assembly = folder / "TorchSharp.dll";
  std::error_code ignored;
  if (folder.empty() || !is_regular_file(assembly, ignored)) {
    throw CannotCheck(
        text("{}; name with --lib the output folder of a project that references the package "
             "TorchSharp-cpu",
             folder.empty() ? "torchsharp needs TorchSharp.dll"
                            : "there is no TorchSharp.dll in " + options.lib));
  }
  BuiltIn adapter{
      files_in(installed("targets/torchsharp"), ".cs"),
      "it needs a .NET SDK of version 8 or later, and the TorchSharp.dll of the package "
      "TorchSharp-cpu 0.107"};
  adapter.inputs.push_back(text("-reference:\"{}\"", assembly.string()));
  return launch_of(sdk, {}, adapter, folder, native_library_in(folder, "libtorch_cpu.so"));
}

}  // namespace lifetime
