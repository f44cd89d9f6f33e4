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

void compile_worker(const Sdk& sdk, const fs::path& worker, bool with_built_in) {
  Strings command = common_variables();
  command.insert(command.begin(), "env");
  command.insert(command.end(), {sdk.dotnet, sdk.compiler, "-nologo", "-noconfig", "-optimize",
                                 "-unsafe", "-nullable", text("-out:\"{}\"", worker.string())});
  for (const std::string& assembly : files_in(sdk.framework, ".dll")) {
    command.push_back(text("-reference:\"{}\"", assembly));
  }
  compile(command,
          {files_in(installed("dotnet"), ".cs"),
           with_built_in ? files_in(installed("targets/dotnet"), ".cs") : Strings{}},
          "it needs a .NET SDK of version 8 or later");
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

}  // namespace

Launch dotnet_launch(const fs::path& adapter, const TargetOptions& options) {
  const Sdk sdk = find_sdk();
  const bool is_built_in = adapter.empty();
  fs::path library = options.lib.empty() ? fs::path() : fs::absolute(options.lib);
  if (is_built_in) library = find_library(*find_named(native_libraries, "libtorch"), options);
  const std::shared_ptr<fs::path> scratch = make_scratch_folder();
  const fs::path worker = *scratch / "LifetimeCheck.Worker.dll";
  compile_worker(sdk, worker, is_built_in);
  Launch launch{
      .command = {sdk.dotnet, "exec", "--runtimeconfig", installed("dotnet/runtimeconfig.json"),
                  "--fx-version", sdk.framework.filename(), worker,
                  installed("liblifetime_check_engine.so"), is_built_in ? worker : adapter,
                  library},
      .environment = common_variables(),
      .scratch = scratch};
  // Compiling hot methods again would allocate in the middle of the loops.
  launch.environment.emplace_back("DOTNET_TieredCompilation=0");
  preload_cxx_library(library, launch.environment);
  return launch;
}

}  // namespace lifetime
