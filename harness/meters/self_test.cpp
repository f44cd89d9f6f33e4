#include "harness/meters/self_test.hpp"

#include <thread>

#include "harness/meters/recorder.hpp"
#include "harness/meters/tool_link.hpp"

namespace lifetime {
namespace {

constexpr std::size_t block_size = 16;
void* volatile escaped = nullptr;

// The engine is not instrumented, so it makes the calls that a compiler would have inserted.
void read_past_a_block() {
  escaped = std::malloc(block_size);
  void* past = static_cast<char*>(escaped) + block_size;
  if (current_tool() == Tool::asan) {
    runtime_function<void(void*)>("__asan_load1")(past);
  } else {
    // Valgrind leaves out a load whose value nothing uses.
    [[maybe_unused]] static volatile char sink;
    sink = *static_cast<volatile char*>(past);
  }
  std::free(escaped);
}

void lose_blocks() {
  constexpr int blocks = 32;
  for (int i = 0; i < blocks; ++i) escaped = std::malloc(block_size);
}

void race() {
  static int contested = 0;
  auto* const write = runtime_function<void(void*)>("__tsan_write4");
  std::atomic<bool> written = false;
  const std::jthread other([&] {
    write(&contested);
    written.store(true, std::memory_order_relaxed);
  });
  while (!written.load(std::memory_order_relaxed)) std::this_thread::yield();
  write(&contested);
}

/// Suppressions are matched against the names of functions.
void check_symbolizer() {
  if (!std::getenv(suppressions_variable)) return;
  std::array<char, 256> name{};
  runtime_function<void(const void*, const char*, char*, std::size_t)>("__sanitizer_symbolize_pc")(
      __builtin_return_address(0), "%f", name.data(), name.size());
  if (name[0] == '\0' || name[0] == '<')
    record(no_job, EventKind::unchecked, Reason{Why::tool_names_no_functions});
}

}  // namespace

void run_self_test(int job, SelfTest self_test) {
  if (self_test != SelfTest::none && current_tool() != Tool::valgrind) check_symbolizer();
  switch (self_test) {
    case SelfTest::none: break;
    case SelfTest::bad_access: read_past_a_block(); break;
    case SelfTest::lost_blocks: check_leaks(job, lose_blocks); break;
    case SelfTest::race: race(); break;
  }
}

}  // namespace lifetime
