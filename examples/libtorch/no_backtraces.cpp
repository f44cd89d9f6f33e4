// libtorch spends milliseconds on the backtrace of each error, and refusals are looped thousands of
// times. This has a file of its own because c10's headers may not meet the stable ones.

#include <c10/util/Logging.h>

namespace {

[[gnu::constructor]] void leave_backtraces_out() {
  c10::SetStackTraceFetcher(std::function<std::string()>([] { return std::string(); }));
}

}  // namespace
