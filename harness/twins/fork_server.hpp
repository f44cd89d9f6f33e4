#pragma once

#include <sys/types.h>

#include "harness/run/wire/suite_journal.hpp"
#include "harness/twins/call_sites.hpp"
#include "harness/twins/python_call.hpp"

// At a native call, the real process forks a server and goes on. The server builds the walls, stays
// as the process was at that moment, and forks one twin after another.

namespace lifetime::snapshot {

struct TwinOrder {
  const NativeCall& call;
  const PythonCall& python;
  /// The journal gets the sightings, under this test.
  int journal = -1;
  TestToken test = 0;
  const TriedSites& tried;
  /// The real call has been made, and has come to sites that were not tried.
  bool is_again = false;
  /// What that call has returned, and only its caller's stack holds.
  Address result = 0;
  bool repeats = false;
  bool varies_arguments = false;
  /// Of types that have not been tried.
  std::vector<Address> instances;
};

/// It returns in the real process, once the server shares nothing with it, with the server's id or
/// with -1. It also returns in a twin, with 0: that has to fail the native call at once.
pid_t start_fork_server(const TwinOrder& order);

}  // namespace lifetime::snapshot
