#include <unistd.h>

#include <cstring>

#include "tools/cli/commands.hpp"
#include "tools/cli/installation.hpp"

namespace lifetime {

ExitStatus bench_command(const Strings& arguments) {
  Strings words{installed("../../bin/lifetime-check-bench").lexically_normal()};
  words.insert(words.end(), arguments.begin(), arguments.end());
  std::vector<char*> pointers;
  for (std::string& word : words) pointers.push_back(word.data());
  pointers.push_back(nullptr);
  execv(pointers.front(), pointers.data());
  throw CannotCheck(text("cannot run {}: {}", words.front(), std::strerror(errno)));
}

}  // namespace lifetime
