// What Worker.cs calls.

#include "harness/hosts/managed/managed_host.hpp"

namespace lifetime {
namespace {

using Perform = Reply (*)(Message* message);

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
    Perform perform) noexcept {
  serve_managed(std::make_unique<DotnetBridge>(perform));
}

}  // namespace lifetime
