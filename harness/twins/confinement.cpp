// For a process that only needs a twin's walls; python/lifetime_check/_twins/confinement.py calls
// it.

#include <sys/syscall.h>

#include "harness/twins/processor.hpp"
#include "harness/twins/walls.hpp"

namespace lifetime::snapshot {
namespace {

constinit int status_at_wall = 0;

void on_refused_call(int, siginfo_t* info, void* context) {
  if (!absorb_system_call(*info, context)) lifetime_own_call(SYS_exit_group, status_at_wall);
}

}  // namespace
}  // namespace lifetime::snapshot

/// False if there can be no walls. At one, the process exits with that status.
extern "C" [[gnu::visibility("default")]] bool lifetime_check_confine(int status) {
  using namespace lifetime::snapshot;
  status_at_wall = status;
  struct sigaction action{};
  action.sa_sigaction = on_refused_call;
  action.sa_flags = SA_SIGINFO | SA_NODEFER;
  return sigaction(SIGSYS, &action, nullptr) == 0 && build_walls(-1);
}
