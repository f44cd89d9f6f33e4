#pragma once

#include <array>
#include <filesystem>

#include "harness/run/executor/settings.hpp"
#include "tools/cli/options.hpp"

namespace lifetime {

// Each compiles the runtime's side of the worker. An empty `adapter` stands for the built-in one.
// They throw CannotCheck if the runtime, its compiler or the library is missing.

Launch jvm_launch(const std::filesystem::path& adapter, const TargetOptions& options);
Launch dotnet_launch(const std::filesystem::path& adapter, const TargetOptions& options);
Launch torchsharp_launch(const std::filesystem::path& adapter, const TargetOptions& options);

struct ManagedRuntime {
  /// Its built-in target.
  std::string_view target;
  std::string_view about;
  /// Of a user's adapter; the first row that has it is taken.
  std::string_view suffix;
  decltype(&jvm_launch) launch;
};

inline constexpr std::array<ManagedRuntime, 3> managed_runtimes{{
    {"javacpp", "JavaCPP's PyTorch on the JVM, with its jars in --lib", ".jar", jvm_launch},
    {"dotnet", "a .NET binding over libtorch_cpu.so, through --lib or --python", ".dll",
     dotnet_launch},
    {"torchsharp", "TorchSharp on .NET, with a project's output folder in --lib", ".dll",
     torchsharp_launch},
}};

}  // namespace lifetime
