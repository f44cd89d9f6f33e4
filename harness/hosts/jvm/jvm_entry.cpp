// The native methods of Engine.java.

#include "harness/hosts/jvm/jvm_frames.hpp"
#include "harness/hosts/managed/managed_host.hpp"
#include "harness/meters/recorder.hpp"

namespace lifetime {
namespace {

class JvmBridge : public Bridge {
 public:
  JvmBridge(jni::Environment& java, jni::Reference worker)
      : machine_(*java.machine()),
        worker_(java.new_global_reference(worker)),
        perform_(java.static_method(worker, "perform", "(J)I")) {}

  Reply send(Message& message) override {
    jni::Environment& java = *machine_.environment();
    const std::int64_t address = as_number(&message);
    const auto reply = static_cast<Reply>(java.call_static_int(worker_, perform_, &address));
    if (!java.has_exception()) return reply;
    // `perform` catches what the adapter throws, so the JVM has no room left even to say so.
    java.describe_exception();
    record(no_job, {.kind = EventKind::worker_failed, .text = "the JVM has run out of memory"});
    _exit(1);
  }

  void entered(const Work& work) override {
    machine_.attach_thread_as_daemon();
    work();
    machine_.detach_thread();
  }

 private:
  jni::Machine& machine_;
  jni::Reference worker_;
  jni::Reference perform_;
};

}  // namespace

#pragma GCC visibility push(default)
extern "C" {

void Java_lifetimecheck_Engine_serve(jni::Environment* java, jni::Reference,
                                     jni::Reference worker) noexcept {
  follow_jvm_frames(*java->machine());
  serve_managed(std::make_unique<JvmBridge>(*java, worker));
}

jni::Reference Java_lifetimecheck_Engine_buffer(jni::Environment* java, jni::Reference,
                                                std::int64_t address, std::int64_t size) noexcept {
  return java->new_direct_buffer(address, size);
}

std::int64_t Java_lifetimecheck_Engine_addressOf(jni::Environment* java, jni::Reference,
                                                 jni::Reference array) noexcept {
  void* elements = java->pin_array(array);
  java->unpin_array(array, elements);
  return as_number(elements);
}

std::int64_t Java_lifetimecheck_Engine_startOf(jni::Environment* java, jni::Reference,
                                               jni::Reference buffer) noexcept {
  return as_number(java->direct_buffer_address(buffer));
}

void Java_lifetimecheck_Engine_release(jni::Environment*, jni::Reference, std::int64_t data,
                                       std::int64_t context) noexcept {
  release_by_data(std::bit_cast<void*>(data), std::bit_cast<void*>(context));
}

}  // extern "C"
#pragma GCC visibility pop

}  // namespace lifetime
