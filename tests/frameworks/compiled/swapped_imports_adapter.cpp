// Promises each of MXNet's two imports, and calls the other.

#include <memory>

#include "scenarios/targets/c_library.hpp"

using Array = std::unique_ptr<void, int (*)(void*)>;
using Adapter = lifetime_check::Adapter<Array>;

const LifetimeCheckAdapter* lifetime_check_adapter(const char* argument, const char** error) {
  return Adapter::define("swapped", error, [&](Adapter& adapter) {
    constexpr const char* function = "MXNDArrayFromDLPackEx";
    const lifetime::SharedLibrary mxnet(argument, "name libmxnet.so with --lib");
    int (*from_dlpack)(DLManagedTensor*, bool, void**) = mxnet[function];
    int (*destroy)(void*) = mxnet["MXNDArrayFree"];
    const auto take = [=](DLManagedTensor* managed, bool transient) {
      void* made = nullptr;
      if (from_dlpack(managed, transient, &made) != 0) throw std::runtime_error("MXNet refused it");
      return Array(made, destroy);
    };
    adapter.imports<DLManagedTensor>(
        function, [=](DLManagedTensor* managed) { return take(managed, true); }, "kept");
    adapter.imports<DLManagedTensor>(
        function, [=](DLManagedTensor* managed) { return take(managed, false); }, "transient",
        LIFETIME_CHECK_TRANSIENT);
  });
}
