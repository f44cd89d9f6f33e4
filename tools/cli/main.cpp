#include <csignal>

#include "tools/cli/dispatch.hpp"
#include "tools/cli/display.hpp"

int main(int argc, char** argv) {
  // A report that outgrows a file size limit is then an error like any other failed write.
  std::signal(SIGXFSZ, SIG_IGN);
  // Workers are waited for, whatever the caller's disposition was.
  std::signal(SIGCHLD, SIG_DFL);
  return static_cast<int>(
      lifetime::reporting_errors([&] { return lifetime::dispatch(argc, argv); }));
}
