#pragma once

#include <cstddef>
#include <cstdint>
#include <span>

// The part of JNI and JVMTI that the host uses, so that it builds without a JDK. The specifications
// fix the place of each function in the tables.

namespace lifetime::jni {

inline constexpr std::int32_t version_1_8 = 0x00010008;
inline constexpr std::int32_t tools_version_1 = 0x30010000;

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
  void delete_local_reference(Reference object) { call<void>(23, object); }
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
  void* direct_buffer_address(Reference buffer) { return call<void*>(230, buffer); }
};

struct Frame {
  Reference method;
  std::int64_t location;
};

/// jvmtiEnv. Each function gives null or 0 if it fails, and its texts have to be deallocated.
struct Tools : FunctionTable {
  void deallocate(char* memory) { call<std::int32_t>(46, memory); }
  char* signature_of(Reference type) {
    char* signature = nullptr;
    call<std::int32_t>(47, type, &signature, nullptr);
    return signature;
  }
  char* name_of(Reference method) {
    char* name = nullptr;
    call<std::int32_t>(63, method, &name, nullptr, nullptr);
    return name;
  }
  Reference class_of(Reference method) {
    Reference type = nullptr;
    call<std::int32_t>(64, method, &type);
    return type;
  }
  std::size_t own_stack(std::span<Frame> frames) {
    std::int32_t depth = 0;
    call<std::int32_t>(103, nullptr, 0, static_cast<std::int32_t>(frames.size()), frames.data(),
                       &depth);
    return depth;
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
  Tools* tools() {
    Tools* tools = nullptr;
    call<std::int32_t>(6, &tools, tools_version_1);
    return tools;
  }
  void attach_thread_as_daemon() {
    Environment* environment = nullptr;
    call<std::int32_t>(7, &environment, nullptr);
  }
};

}  // namespace lifetime::jni
