#include <gtest/gtest.h>
#include <sys/socket.h>

#include "harness/meters/signal_stack.hpp"
#include "harness/meters/stack_trace.hpp"
#include "harness/run/executor/tool_log.hpp"
#include "harness/run/wire/channel.hpp"
#include "harness/run/wire/journal.hpp"

namespace lifetime {
namespace {

// The tables of fixed size that need no worker; tests/e2e/test_limits.py has the others.

TEST(Limits, AFullJournalKeepsWhatFitsAndSaysWhoFilledIt) {
  Journal journal;
  journal.clear();
  const std::string megabyte(1 << 20, 'x');
  for (int job = 0; job < 70; ++job) {
    EXPECT_EQ(journal.has_overflowed(), job > 63);
    journal.progress().job = job;
    journal.append(job, {.kind = EventKind::looked, .text = megabyte}, false);
  }
  EXPECT_EQ(journal.read().size(), 63U);
  EXPECT_EQ(journal.progress().overflowed_in, 63);
  journal.clear();
  EXPECT_FALSE(journal.has_overflowed());
}

TEST(Limits, ALineFarLongerThanTheChannelsBuffersArrivesWhole) {
  std::array<int, 2> ends{};
  ASSERT_EQ(socketpair(AF_UNIX, SOCK_STREAM, 0, ends.data()), 0);
  Channel sender{Descriptor(ends[0])};
  Channel receiver{Descriptor(ends[1])};
  const std::string line(1 << 20, 'x');
  sender.send_later(line);
  std::optional<std::string> received;
  while (!received) {
    sender.flush(false);
    received = receiver.receive(false);
  }
  EXPECT_EQ(received, line);
}

TEST(Limits, AFloodOfReportsInOneCaseHidesNoneInAnother) {
  ToolLog log;
  const std::string frames = [] {
    std::string all;
    for (int i = 0; i < 200; ++i) all += "    #0 (/lib/x.so+0x10)\n";
    return all;
  }();
  log.feed("@lifetime-check 0 0 0\n" + std::string(10'000, 'x') + "\n");
  for (int i = 0; i < 2000; ++i) log.feed("==1==ERROR: AddressSanitizer: heap-buffer-overflow\n");
  log.feed("@lifetime-check 1 0 0\n==1==ERROR: AddressSanitizer: double-free\n" + frames);
  const auto events = log.take_events();
  ASSERT_EQ(events.size(), 2U);
  EXPECT_EQ(events[1].first, 1);
  EXPECT_EQ(split(events[1].second.stack, '\n').size(), 128U);
}

[[gnu::noinline]] StackTrace capture_from_depth(int depth) {
  const StackTrace stack = depth == 0 ? capture_stack() : capture_from_depth(depth - 1);
  // Keeps the call from becoming a jump.
  asm volatile("" ::: "memory");
  return stack;
}

TEST(Limits, ADeepStackKeepsItsInnermostFrames) {
  const StackTrace stack = capture_from_depth(100);
  EXPECT_EQ(stack.depth, stack.frames.size());
  StackText buffer;
  EXPECT_TRUE(locate_frames(stack, buffer).ends_with('\n'));
}

TEST(Limits, ASmallSignalStackIsReplacedAndGivenBack) {
  // A sanitizer frees whichever stack its thread ends with.
  stack_t original{};
  std::vector<std::byte> small(24 << 10);
  const stack_t theirs{.ss_sp = small.data(), .ss_flags = 0, .ss_size = small.size()};
  ASSERT_EQ(sigaltstack(&theirs, &original), 0);
  static bool has_room = true;
  struct sigaction action{};
  action.sa_handler = [](int) { has_room = has_room_to_unwind(); };
  action.sa_flags = SA_ONSTACK;
  sigaction(SIGUSR1, &action, nullptr);
  std::raise(SIGUSR1);
  EXPECT_FALSE(has_room);
  {
    const SignalStack ours;
    std::raise(SIGUSR1);
    EXPECT_TRUE(has_room);
  }
  stack_t last{};
  sigaltstack(&original, &last);
  EXPECT_EQ(last.ss_sp, small.data());
}

}  // namespace
}  // namespace lifetime
