#include "tools/cli/under.hpp"

#include <sys/personality.h>
#include <sys/utsname.h>

#include <cstring>
#include <fstream>
#include <span>

#include "harness/run/executor/process.hpp"
#include "tools/cli/programs.hpp"

namespace lifetime {
namespace {

namespace fs = std::filesystem;

std::string inherited(const char* variable) {
  const char* value = std::getenv(variable);
  return value ? value : "";
}

std::string list_of(Strings parts) {
  std::erase(parts, "");
  return join(parts, ":");
}

Tool sanitizer_of(const fs::path& plugin) {
  // The names of dynamic symbols come early in the file.
  std::error_code unknown;
  std::string start(std::min<std::uintmax_t>(file_size(plugin, unknown), 16 << 20), '\0');
  std::ifstream(plugin, std::ios::binary).read(start.data(), std::ssize(start));
  for (const Tool tool : {Tool::asan, Tool::tsan}) {
    if (start.find(std::string(mark_of(tool)) + '\0') != std::string::npos) return tool;
  }
  return Tool::none;
}

/// The one that the plug-in was linked with, or else a compiler's.
fs::path find_sanitizer_runtime(Tool tool, const fs::path& plugin, bool is_instrumented) {
  const std::string gnu = text("lib{}.so", name_of(tool));
  const std::string llvm = "libclang_rt." + name_of(tool);
  for (const std::string& name : {gnu, llvm}) {
    if (fs::path linked = plugin.empty() ? "" : dependency_of(plugin, name); !linked.empty())
      return linked;
  }
  utsname system{};
  uname(&system);
  // Only clang leaves an instrumented library without a reference to its runtime.
  for (const std::string& compiler :
       Strings{inherited("CC"), inherited("CXX"), is_instrumented ? "clang" : "", "gcc", "clang"}) {
    if (compiler.empty()) continue;
    for (const std::string& name : {llvm + ".so", text("{}-{}.so", llvm, system.machine), gnu}) {
      const fs::path file = trim(run_program({compiler, "-print-file-name=" + name}).output);
      std::error_code ignored;
      if (file.is_absolute() && is_regular_file(file, ignored)) return canonical(file);
    }
  }
  throw CannotCheck(
      text("--under {} needs the runtime of {}; install gcc, or clang with compiler-rt "
           "(Debian: libclang-rt-dev), or name such a compiler in CC",
           name_of(tool), title_of(tool)));
}

/// A sanitizer needs the C++ runtime from the start, and one copy has to serve all of the process.
std::string newest_cxx_runtime(const std::vector<fs::path>& binaries) {
  fs::path newest;
  for (const fs::path& binary : binaries) {
    std::error_code missing;
    for (const fs::path& candidate :
         {dependency_of(binary, "libstdc++.so"),
          canonical(binary, missing).parent_path() / "../lib/libstdc++.so.6"}) {
      const fs::path file = canonical(candidate, missing);
      if (!missing && strverscmp(file.filename().c_str(), newest.filename().c_str()) > 0)
        newest = file;
    }
  }
  return newest.empty() ? "libstdc++.so.6" : newest.string();
}

bool can_fix_address_layout() {
  const int before = personality(ADDR_NO_RANDOMIZE);
  return before != -1 && personality(before) != -1;
}

void put_under_sanitizer(Launch& launch, bool is_instrumented) {
  if (!can_fix_address_layout()) {
    launch.hint_if_it_dies =
        "; personality(ADDR_NO_RANDOMIZE) is denied here, and an older sanitizer cannot start "
        "without it, so use GCC 14 or LLVM 18, set vm.mmap_rnd_bits=28 on the host, or allow the "
        "call in the container's seccomp profile";
  }
  const bool is_native = launch.host == HostKind::native;
  const std::string plugin = is_native ? launch.target_words.front() : "";
  launch.preload = find_sanitizer_runtime(launch.under, plugin, is_instrumented);
  std::vector<fs::path> binaries{launch.preload, is_native ? plugin : launch.command.front()};
  // A plug-in's argument may be the library that it opens.
  if (std::error_code ignored;
      is_native && fs::is_regular_file(launch.target_words.back(), ignored))
    binaries.emplace_back(launch.target_words.back());
  const bool is_asan = launch.under == Tool::asan;
  const char* variable = is_asan ? "ASAN_OPTIONS" : "TSAN_OPTIONS";
  // These checks cry wolf where only a part of the process is instrumented.
  const char* defaults = is_asan ? "alloc_dealloc_mismatch=0:new_delete_type_mismatch=0:"
                                   "detect_container_overflow=0:detect_odr_violation=0"
                                 : "ignore_noninstrumented_modules=1:report_thread_leaks=0:"
                                   "detect_deadlocks=0:report_signal_unsafe=0:atexit_sleep_ms=0";
  // A sanitizer matches suppressions against the names of functions, which are slow to look up.
  const Strings variables = is_asan ? Strings{variable, "LSAN_OPTIONS", "UBSAN_OPTIONS"}
                                    : Strings{variable, "UBSAN_OPTIONS"};
  const bool has_suppressions = std::ranges::any_of(variables, [](const std::string& name) {
    return inherited(name.c_str()).find("suppressions=") != std::string::npos;
  });
  if (has_suppressions) launch.environment.push_back(text("{}=1", suppressions_variable));
  const std::string needed = text(
      "stack_trace_format='#%n "
      "(%m+%o)':symbolize={}:allow_addr2line=1:color=never:allocator_may_return_null=1:handle_segv="
      "0:handle_sigbus=0:handle_sigfpe=0:handle_abort=0{}",
      has_suppressions ? 1 : 0, is_asan ? ":detect_leaks=1:leak_check_at_exit=0" : "");
  launch.environment.push_back(
      text("{}={}", variable, list_of({defaults, inherited(variable), needed, "halt_on_error=1"})));
  // The runtime reads the options that all sanitizers share from each of these, and the last wins.
  for (const std::string& other : std::span(variables).subspan(1)) {
    launch.environment.push_back(text("{}={}", other, list_of({inherited(other.c_str()), needed})));
  }
  launch.environment.push_back("LD_PRELOAD=" +
                               list_of({newest_cxx_runtime(binaries), inherited("LD_PRELOAD")}));
}

void put_under_valgrind(Launch& launch) {
  if (!LIFETIME_CHECK_HAS_VALGRIND) {
    throw CannotCheck(
        "this lifetime-check was built without Valgrind's headers; install valgrind, and build it "
        "again");
  }
  const std::string valgrind = find_program("valgrind");
  if (valgrind.empty())
    throw CannotCheck("--under valgrind needs valgrind on PATH; install the package valgrind");
  launch.command.insert(
      launch.command.begin(),
      {valgrind, "--quiet", text("--log-fd={}", tool_descriptor), "--vgdb=no",
       // These override VALGRIND_OPTS and .valgrindrc, whose suppressions still apply.
       "--tool=memcheck", "--child-silent-after-fork=no", "--time-stamp=no", "--xml=no",
       "--gen-suppressions=no", "--exit-on-first-error=no", "--error-exitcode=0",
       "--num-callers=24", "--error-limit=no", "--leak-check=no", "--show-leak-kinds=definite",
       "--errors-for-leak-kinds=none", "--run-libc-freeres=no", "--run-cxx-freeres=no",
       "--fair-sched=try",
       // Interpreters and vectorised kernels use undefined bits harmlessly.
       "--undef-value-errors=no", "--show-mismatched-frees=no",
       // The heap counter stays in front of the allocator that Valgrind replaces.
       "--soname-synonyms=somalloc=nouserintercepts",
       // A touch of a guard page is resumed.
       "--vex-iropt-register-updates=allregs-at-mem-access"});
}

}  // namespace

void put_under(Launch& launch, Tool tool) {
  const Tool built_with =
      launch.host == HostKind::native ? sanitizer_of(launch.target_words.front()) : Tool::none;
  launch.under = tool == Tool::none ? built_with : tool;
  if (launch.under == Tool::none) return;
  if (built_with != Tool::none && built_with != launch.under) {
    throw InputError(text("{} was built with {}; use --under {}, or build it without", launch.spec,
                          title_of(built_with), name_of(built_with)));
  }
  if (launch.host == HostKind::managed) {
    throw InputError(
        text("--under is for native and Python targets; check {} without it", launch.spec));
  }
  if (launch.host == HostKind::python) {
    std::string& python = launch.command.front();
    // The tool has to start the interpreter itself: not a wrapper, and not one that restarts.
    if (std::string real = ask_python(python, {"executable"}); !real.empty()) python = real;
    launch.environment.push_back("PYTHONMALLOC=" + ask_python(python, {"allocator"}));
  }
  launch.under == Tool::valgrind ? put_under_valgrind(launch)
                                 : put_under_sanitizer(launch, built_with != Tool::none);
  launch.replay_arguments.insert(launch.replay_arguments.end(), {"--under", name_of(launch.under)});
}

}  // namespace lifetime
