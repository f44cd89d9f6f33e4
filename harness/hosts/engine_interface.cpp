#include "harness/hosts/engine_interface.hpp"

#include "harness/hosts/native/native_host.hpp"
#include "harness/hosts/python/python_host.hpp"
#include "harness/subjects/server.hpp"

void lifetime_check_prepare() noexcept { lifetime::prepare_worker(); }

void lifetime_check_serve_native(const char* plugin, const char* argument) noexcept {
  lifetime::serve([&] { return lifetime::load_native_host(plugin, argument); });
}

void lifetime_check_serve_python(void* bridge) noexcept {
  lifetime::serve([&] { return lifetime::load_python_host(bridge); });
}

void lifetime_check_fail(const char* reason) noexcept {
  lifetime::serve(
      [&]() -> std::unique_ptr<lifetime::Host> { throw lifetime::CannotCheck(reason); });
}
