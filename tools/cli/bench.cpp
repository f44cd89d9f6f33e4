#include "harness/run/executor/process.hpp"
#include "tools/cli/commands.hpp"
#include "tools/cli/installation.hpp"

namespace lifetime {

ExitStatus bench_command(const Strings& arguments) {
  Strings words{installed("../../bin/lifetime-check-bench").lexically_normal()};
  if (!std::filesystem::exists(words.front()))
    throw CannotCheck("this build has no `bench`; build from source with LIFETIME_CHECK_BENCH on");
  words.insert(words.end(), arguments.begin(), arguments.end());
  throw CannotCheck(replace_process(words));
}

}  // namespace lifetime
