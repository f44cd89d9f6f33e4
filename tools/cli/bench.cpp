#include "harness/process/process.hpp"
#include "tools/cli/commands.hpp"
#include "tools/cli/installation.hpp"

namespace lifetime {

ExitStatus bench_command(const Strings& arguments) {
  Strings words{installed("../../bin/lifetime-check-bench").lexically_normal()};
  words.insert(words.end(), arguments.begin(), arguments.end());
  throw CannotCheck(replace_process(words));
}

}  // namespace lifetime
