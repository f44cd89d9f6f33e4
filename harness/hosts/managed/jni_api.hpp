#pragma once

#include <cstddef>
#include <cstdint>

// The part of JNI that the host uses, so that it builds without a JDK. The specification fixes the
// place of each function in the two tables.

namespace lifetime::jni {

inline constexpr std::int32_t version_1_8 = 0x00010008;

/// An object, a class or a method.
using Reference = void*;

struct FunctionTable {
  void* const* functions;

  template <class Result, class... Arguments>
  Result call(std::size_t place, Arguments... arguments) {
    using Function = Result (*)(FunctionTable*, Arguments...);
    return reinterpret_cast<Function>(functions[place])(this, arguments...);
  }
};

struct Machine;

/// JNIEnv, of which each thread has its own.
struct Environment : FunctionTable {
  void describe_exception() { call<void>(16); }
  Reference new_global_reference(Reference object) { return call<Reference>(21, object); }
  Reference static_method(Reference type, const char* name, const char* signature) {
    return call<Reference>(113, type, name, signature);
  }
  std::int32_t call_static_int(Reference type, Reference method, const std::int64_t* arguments) {
    return call<std::int32_t>(131, type, method, arguments);
  }
  Machine* machine() {
    Machine* machine = nullptr;
    call<std::int32_t>(219, &machine);
    return machine;
  }
  void* pin_array(Reference array) { return call<void*>(222, array, nullptr); }
  void unpin_array(Reference array, void* elements) { call<void>(223, array, elements, 0); }
  bool has_exception() { return call<std::uint8_t>(228) != 0; }
  Reference new_direct_buffer(std::int64_t address, std::int64_t size) {
    return call<Reference>(229, address, size);
  }
};

/// JavaVM.
struct Machine : FunctionTable {
  void detach_thread() { call<std::int32_t>(5); }
  Environment* environment() {
    Environment* environment = nullptr;
    call<std::int32_t>(6, &environment, version_1_8);
    return environment;
  }
  void attach_thread_as_daemon() {
    Environment* environment = nullptr;
    call<std::int32_t>(7, &environment, nullptr);
  }
};

}  // namespace lifetime::jni
