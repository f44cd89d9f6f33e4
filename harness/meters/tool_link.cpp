#include "harness/meters/tool_link.hpp"

#include <unistd.h>

#include <atomic>
#include <cstdlib>

#if LIFETIME_CHECK_HAS_VALGRIND
#include <valgrind/memcheck.h>

#include "harness/meters/loaded_module.hpp"
#endif

namespace lifetime {
namespace {

unsigned valgrind_errors() {
#if LIFETIME_CHECK_HAS_VALGRIND
  return VALGRIND_COUNT_ERRORS;
#else
  return 0;
#endif
}

unsigned errors_at_start = 0;
std::atomic<std::int64_t> live_blocks;
std::atomic<std::int64_t> live_bytes;

void count_allocations() {
  using Block = const volatile void*;
  static auto* const owns = runtime_function<int(Block)>("__sanitizer_get_ownership");
  static auto* const size_of =
      runtime_function<std::size_t(Block)>("__sanitizer_get_allocated_size");
  runtime_function<int(void (*)(Block, std::size_t), void (*)(Block))>(
      "__sanitizer_install_malloc_and_free_hooks")(
      [](Block, std::size_t size) {
        ++live_blocks;
        live_bytes += static_cast<std::int64_t>(std::max<std::size_t>(size, 1));
      },
      [](Block block) {
        if (owns(block) == 0) return;
        --live_blocks;
        live_bytes -= static_cast<std::int64_t>(size_of(block));
      });
}

void report_leaks(int job, ToolPhase phase) {
  mark_tool_log(job, -1, phase);
  if (current_tool() == Tool::asan) runtime_function<int()>("__lsan_do_recoverable_leak_check")();
#if LIFETIME_CHECK_HAS_VALGRIND
  if (phase == ToolPhase::leaks_before) {
    VALGRIND_DO_QUICK_LEAK_CHECK;
  } else {
    VALGRIND_DO_ADDED_LEAK_CHECK;
  }
#endif
  mark_tool_log(job, -1, ToolPhase::loop);
}

}  // namespace

Tool current_tool() {
  static const Tool tool = [] {
    const char* name = std::getenv(tool_variable);
    return name ? parse_name<Tool>(name, "tool") : Tool::none;
  }();
  return tool;
}

void prepare_tool() {
  if (current_tool() != Tool::asan) return;
  runtime_function<void()>("__lsan_disable")();
  count_allocations();
}

void connect_tool() {
  errors_at_start = valgrind_errors();
  if (current_tool() != Tool::asan && current_tool() != Tool::tsan) return;
  runtime_function<void(std::intptr_t)>("__sanitizer_set_report_fd")(tool_descriptor);
}

void mark_tool_log(int job, int step, ToolPhase phase) {
  if (current_tool() == Tool::none) return;
  const std::string line =
      text("\n{} {} {} {}\n", tool_log_prefix, job, step, static_cast<int>(phase));
  if (write(tool_descriptor, line.data(), line.size()) < 0) {
    throw CannotCheck(
        text("the target closed the descriptor that {} reports to", title_of(current_tool())));
  }
}

bool tool_has_reported() { return valgrind_errors() != errors_at_start; }

void check_leaks(int job, const std::function<void()>& work) {
  const bool is_scoped = current_tool() == Tool::asan;
  report_leaks(job, ToolPhase::leaks_before);
  if (is_scoped) runtime_function<void()>("__lsan_enable")();
  work();
  if (is_scoped) runtime_function<void()>("__lsan_disable")();
  report_leaks(job, ToolPhase::leaks_after);
}

void forbid_access(std::span<const std::byte> bytes) {
  if (current_tool() == Tool::asan) {
    static auto* const poison =
        runtime_function<void(const volatile void*, std::size_t)>("__asan_poison_memory_region");
    poison(bytes.data(), bytes.size());
  }
#if LIFETIME_CHECK_HAS_VALGRIND
  VALGRIND_MAKE_MEM_NOACCESS(bytes.data(), bytes.size());
#endif
}

bool tool_knows_freed(const void* address) {
  if (current_tool() != Tool::asan) return false;
  static auto* const is_poisoned =
      runtime_function<int(const volatile void*)>("__asan_address_is_poisoned");
  return is_poisoned(address) != 0;
}

std::optional<HeapTotals> tool_heap_totals() {
  if (current_tool() != Tool::asan) return std::nullopt;
  return HeapTotals{live_blocks, live_bytes};
}

bool has_instrumented_code() {
  return std::ranges::any_of(loaded_modules(), [](const LoadedModule& module) {
    const std::string_view names = module.symbol_names();
    // The runtime itself has both.
    return names.find(mark_of(current_tool())) != std::string_view::npos &&
           names.find("__sanitizer_set_report_fd") == std::string_view::npos;
  });
}

}  // namespace lifetime
