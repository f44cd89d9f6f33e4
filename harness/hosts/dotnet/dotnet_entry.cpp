// What Worker.cs calls.

#include "harness/hosts/dotnet/dotnet_frames.hpp"
#include "harness/hosts/managed/gc_handles.hpp"
#include "harness/hosts/managed/managed_host.hpp"

namespace lifetime {
namespace {

using Perform = Reply (*)(Message* message);
using HoldHandle = void (*)(int holds);

/// The runtime takes in a new thread by itself.
class DotnetBridge : public Bridge {
 public:
  explicit DotnetBridge(Perform perform) : perform_(perform) {}

  Reply send(Message& message) override { return perform_(&message); }

 private:
  Perform perform_;
};

}  // namespace

extern "C" [[gnu::visibility("default")]] void lifetime_check_serve_dotnet(
    Perform perform, HoldHandle hold_handle) noexcept {
  follow_dotnet_frames();
  std::vector<Reason> lacks;
  if (!watch_gc_handles(hold_handle)) lacks.push_back({Why::handles_not_watched});
  serve_managed(std::make_unique<DotnetBridge>(perform), lacks);
}

}  // namespace lifetime
