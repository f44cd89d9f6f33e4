#include "harness/hosts/jvm/jvm_frames.hpp"

#include <algorithm>
#include <bit>

#include "harness/meters/stack_trace.hpp"

namespace lifetime {
namespace {

/// Tells a Java method from an address in a stack.
constexpr std::uintptr_t method_mark = std::uintptr_t{1} << 63;

class JvmFrames : public ManagedFrames {
 public:
  JvmFrames(jni::Machine& machine, jni::Tools& tools)
      : machine_(machine),
        tools_(tools),
        jvm_(module_base(std::bit_cast<std::uintptr_t>(machine.functions[6]))) {}

  void extend(StackTrace& stack, std::uintptr_t) noexcept override {
    // Only a thread that is in a native method may call the JVM.
    const auto is_jvm = [&](std::uintptr_t frame) { return module_base(frame) == jvm_; };
    if (stack.depth < 2 || !machine_.environment() ||
        std::ranges::any_of(std::span(stack.frames).first(stack.depth), is_jvm))
      return;
    std::array<jni::Frame, 16> callers;
    const auto room = std::span(callers).first(
        std::min<std::size_t>(callers.size(), stack.frames.size() - stack.depth));
    for (const jni::Frame& caller : room.first(tools_.own_stack(room)))
      stack.frames[stack.depth++] = std::bit_cast<std::uintptr_t>(caller.method) | method_mark;
  }

  std::size_t name(std::uintptr_t frame, std::span<char> out) noexcept override {
    if ((frame & method_mark) == 0) return 0;
    auto* const method = std::bit_cast<jni::Reference>(frame & ~method_mark);
    jni::Reference type = tools_.class_of(method);
    char* signature = tools_.signature_of(type);
    char* own_name = tools_.name_of(method);
    const std::size_t size = signature && own_name ? write_method(signature, own_name, out) : 0;
    tools_.deallocate(signature);
    tools_.deallocate(own_name);
    machine_.environment()->delete_local_reference(type);
    return size;
  }

 private:
  /// A signature is "Lpackage/Class;". The worker's own methods and lambdas are left out.
  static std::size_t write_method(std::string_view signature, std::string_view method,
                                  std::span<char> out) {
    const std::string_view type = signature.substr(1, signature.size() - 2);
    if (type.starts_with("lifetimecheck/") || type.find("$$Lambda") != std::string_view::npos)
      return 0;
    const std::size_t size = write_words({type, ".", method}, out);
    std::ranges::replace(out.first(size), '/', '.');
    return size;
  }

  jni::Machine& machine_;
  jni::Tools& tools_;
  std::uintptr_t jvm_;
};

}  // namespace

void follow_jvm_frames(jni::Machine& machine) {
  if (jni::Tools* tools = machine.tools())
    use_managed_frames(std::make_unique<JvmFrames>(machine, *tools));
}

}  // namespace lifetime
