#include "harness/model/errors.hpp"
#include "tools/cli/installation.hpp"
#include "tools/cli/managed/compilation.hpp"
#include "tools/cli/managed/managed_targets.hpp"

namespace lifetime {
namespace {

namespace fs = std::filesystem;

/// The compiler, since a bare runtime is not enough.
fs::path find_jdk_programs() {
  const fs::path javac = find_runtime("JAVA_HOME", "bin", "javac");
  if (!javac.empty()) return javac.parent_path();
  throw CannotCheck(
      "there is no JDK in JAVA_HOME or, without that, on PATH; install one of version 17 or later, "
      "such as Debian's default-jdk-headless or conda-forge's openjdk");
}

Strings find_jars(const std::string& lib, bool are_needed) {
  if (lib.empty() && !are_needed) return {};
  if (lib.empty()) {
    throw CannotCheck(
        "javacpp needs the jars of org.bytedeco:pytorch; fetch them as docs/reference.md#targets "
        "shows, and name "
        "their folder with --lib");
  }
  std::error_code ignored;
  if (lib.ends_with(".jar") && fs::is_regular_file(lib, ignored)) return {fs::absolute(lib)};
  Strings jars = files_in(lib, ".jar");
  if (!jars.empty()) return jars;
  throw CannotCheck(text("there is no jar at {}; name the folder of the jars with --lib", lib));
}

Strings worker_options(const fs::path& scratch) {
  return {// One collector thread, which compacts every time, and no collection inside a window.
          "-XX:+UseSerialGC", "-XX:MarkSweepAlwaysCompactCount=1", "-Xms400m", "-Xmn320m",
          // JavaCPP collects when it thinks that the process is large.
          "-Dorg.bytedeco.javacpp.maxBytes=0", "-Dorg.bytedeco.javacpp.maxPhysicalBytes=0",
          // The second compiler would keep allocating long into the loops.
          "-XX:TieredStopAtLevel=1",
          // Native code expects the stack of a first thread.
          "-Xss8m", "--enable-native-access=ALL-UNNAMED",
          // A worker is killed, and tidies nothing up.
          "-XX:-UsePerfData", "-XX:ErrorFile=" + (scratch / "crash-%p.log").string(),
          "-Djava.io.tmpdir=" + scratch.string()};
}

}  // namespace

Launch jvm_launch(const fs::path& adapter, const TargetOptions& options) {
  const fs::path programs = find_jdk_programs();
  const bool is_built_in = adapter.empty();
  const Strings jars = find_jars(options.lib, is_built_in);
  const std::shared_ptr<fs::path> scratch = make_scratch_folder();
  // Ours first: an adapter's jar may hold an older copy of the interface.
  Strings class_path{*scratch};
  if (!is_built_in) class_path.push_back(adapter);
  class_path.insert(class_path.end(), jars.begin(), jars.end());
  for (const std::string& place : class_path) {
    if (place.find(':') == std::string::npos) continue;
    throw CannotCheck(text("a class path cannot hold {}; move it to a path without ':'", place));
  }
  compile(
      {programs / "javac", "-J-XX:-UsePerfData", "-J-XX:TieredStopAtLevel=1", "-proc:none",
       // Joining strings would otherwise generate classes in every worker.
       "-XDstringConcat=inline", "-d", *scratch, "-cp",
       is_built_in ? join(class_path, ":") : scratch->string()},
      {files_in(installed("jvm/lifetimecheck"), ".java"),
       is_built_in ? files_in(installed("targets/javacpp"), ".java") : Strings{}},
      is_built_in
          ? "it needs JDK 17 or later, and in --lib the jars that docs/reference.md#targets lists"
          : "it needs JDK 17 or later");
  Launch launch{.command = worker_options(*scratch), .scratch = scratch};
  launch.command.insert(launch.command.begin(), programs / "java");
  launch.command.insert(launch.command.end(), {"-cp", join(class_path, ":"), "lifetimecheck.Worker",
                                               installed("liblifetime_check_engine.so"),
                                               is_built_in ? "JavacppAdapter" : adapter});
  return launch;
}

}  // namespace lifetime
