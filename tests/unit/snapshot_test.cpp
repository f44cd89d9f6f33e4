#include <gtest/gtest.h>

#include <algorithm>
#include <numeric>

#include "harness/meters/snapshot/address_table.hpp"
#include "harness/meters/snapshot/components.hpp"
#include "harness/meters/snapshot/recent_numbers.hpp"
#include "harness/meters/snapshot/recent_walks.hpp"
#include "harness/meters/snapshot/tracked_heap.hpp"
#include "harness/meters/snapshot/x86_64.hpp"

namespace lifetime::snapshot {
namespace {

std::set<std::set<std::uint32_t>> sources_of(const Graph& graph) {
  std::set<std::set<std::uint32_t>> sources;
  for (const auto& members : source_components(graph))
    sources.emplace(members.begin(), members.end());
  return sources;
}

TEST(RecentNumbers, KeepTwoKeysThatTakeTurns) {
  RecentNumbers<1> recent{};
  int searches = 0;
  const auto expect_number_of = [&](std::uint32_t key) {
    const auto search = [&] {
      ++searches;
      return key + 7;
    };
    EXPECT_EQ(recent.get(key, search), key + 7);
  };
  for (std::uint32_t key = 1; key < 100; key += 2) {
    searches = 0;
    for (int round = 0; round < 5; ++round) {
      expect_number_of(key);
      expect_number_of(key + 1);
    }
    EXPECT_EQ(searches, 2) << key;
  }
}

TEST(RecentNumbers, TakeANewNumberForAKeyWithoutLosingAnother) {
  RecentNumbers<1> recent{};
  EXPECT_EQ(recent.find(0), recent.unknown);
  recent.put(1, 10);
  recent.put(2, 0);
  recent.put(2, 21);
  EXPECT_EQ(recent.find(1), 10U);
  EXPECT_EQ(recent.find(2), 21U);
  EXPECT_EQ(recent.find(3), recent.unknown);
}

/// Walks over a stack whose frames have two words, of which the first is the return address.
class WalkedStack : public testing::Test {
 protected:
  /// Its number is the sum of the context and the return addresses.
  std::uint32_t number_of(const std::vector<Address>& calls, std::uint64_t context = 0,
                          std::size_t readable_frames = 20) {
    for (std::size_t i = 0; i < calls.size(); ++i) words_.at(2 * i) = calls[i];
    const Address first = address_of(&words_[1]);
    Trail trail(first, context);
    const std::uint32_t foreseen =
        recent_.foresee(trail, first + 16 * (readable_frames - 1), last_);
    if (foreseen != recent_.unknown) return foreseen;
    ++walks;
    for (std::size_t i = 1; i < calls.size(); ++i) trail.add(first + 16 * i);
    return recent_.get(trail, last_, [&] {
      ++searches;
      return std::accumulate(calls.begin(), calls.end(), context);
    });
  }

  int walks = 0;
  int searches = 0;

 private:
  std::array<Address, 40> words_{};
  RecentWalks<4> recent_{};
  std::uint16_t last_ = 0;
};

TEST_F(WalkedStack, IsNotWalkedAgainInNestedLoops) {
  for (int round = 0; round < 10; ++round) {
    if (round == 2) walks = 0;
    EXPECT_EQ(number_of({1, 20, 300}), 321);
    for (int item = 0; item < 3; ++item) EXPECT_EQ(number_of({2, 20}), 22);
    EXPECT_EQ(number_of({1, 20, 400}), 421);
  }
  EXPECT_EQ(walks, 0);
  EXPECT_EQ(searches, 3);
}

TEST_F(WalkedStack, IsNotMistakenForOneThatDiffersInAnyFrameOrInItsContext) {
  for (const std::size_t depth : {std::size_t{3}, Trail::most_offsets + 1, std::size_t{15}}) {
    for (std::size_t changed = 0; changed < depth; ++changed) {
      std::vector<Address> calls(depth, 100 + depth);
      const Address sum = depth * calls.front();
      for (int round = 0; round < 3; ++round) EXPECT_EQ(number_of(calls), sum);
      EXPECT_EQ(number_of(calls, 5), sum + 5);
      for (int round = 0; round < 3; ++round) EXPECT_EQ(number_of(calls), sum);
      calls[changed] += 7;
      EXPECT_EQ(number_of(calls), sum + 7);
    }
  }
}

TEST_F(WalkedStack, IsNotReadBeyondItsTop) {
  for (int round = 0; round < 3; ++round) number_of({1, 20, 300});
  walks = 0;
  number_of({1, 20, 300}, 0, 3);
  EXPECT_EQ(walks, 0);
  number_of({1, 20, 300}, 0, 2);
  EXPECT_EQ(walks, 1);
}

TEST_F(WalkedStack, KeepsItsNumberWhenOthersHaveTakenItsPlace) {
  for (int round = 0; round < 3; ++round) {
    for (Address call = 1; call < 100; ++call) EXPECT_EQ(number_of({call, 1000}), call + 1000);
  }
}

TEST(SourceComponents, AreWhatNothingElsePointsTo) {
  // A chain, a cycle that points into the chain and to a second cycle, and a block alone.
  const Graph graph{{1}, {}, {3}, {2, 1, 4}, {5}, {4}, {6}};
  const std::set<std::set<std::uint32_t>> expected{{0}, {2, 3}, {6}};
  EXPECT_EQ(sources_of(graph), expected);
}

TEST(SourceComponents, TakeALongList) {
  Graph list(200'000);
  for (std::uint32_t node = 1; node < list.size(); ++node) list[node] = {node - 1};
  EXPECT_EQ(sources_of(list), std::set<std::set<std::uint32_t>>{{199'999}});
}

TEST(TrackedHeap, FindsTheSlotOfItsFirstAndLastByte) {
  for (std::uint32_t size_class = 0; size_class < size_class_count; ++size_class) {
    const std::size_t size = slot_size(size_class);
    const auto slots =
        static_cast<std::uint32_t>(((Address{1} << class_bits) - first_slot_offset) / size);
    size_classes[size_class].slots = slots;
    for (const std::uint32_t slot : {0U, 1U, slots - 1}) {
      const Address start = block_in_slot(size_class, slot).start;
      EXPECT_EQ(block_at(start).start, start);
      EXPECT_EQ(block_at(start + size - 1).start, start);
    }
    EXPECT_FALSE(block_at(block_in_slot(size_class, 0).start - 1));
    size_classes[size_class].slots = 0;
  }
}

TEST(AddressTable, TellsAnObjectFromItsSecondWord) {
  const auto table = std::make_unique<AddressTable>();
  table->set(0x7f0000001008, 2);
  table->set(0x500020, 1);
  EXPECT_EQ(table->get(0x500020), 1U);
  EXPECT_EQ(table->get(0x500028), 0U);
  EXPECT_EQ(table->get(0x7f0000001000), 0U);
  std::vector<Address> in_order;
  table->for_each([&](Address address, std::uint32_t) { in_order.push_back(address); });
  EXPECT_EQ(in_order, (std::vector<Address>{0x500020, 0x7f0000001008}));
}

/// Moves the entry of the function to 256 bytes behind its start.
std::optional<MachineCode> moved(const MachineCode& function) {
  return moved_entry(function, address_of(function.data()) + 0x100);
}

TEST(MovedEntry, TakesWholeInstructionsAndJumpsBack) {
  // push rbp; mov rbp, rsp; mov [rbp-8], rdi, which has the bytes of a jump to the second.
  const MachineCode function{0x55, 0x48, 0x89, 0xe5, 0x48, 0x89, 0x7d, 0xf9, 0x5d, 0xc3};
  const MachineCode expected{0x55, 0x48, 0x89, 0xe5, 0x48, 0x89, 0x7d,
                             0xf9, 0xe9, 0xfb, 0xfe, 0xff, 0xff};
  EXPECT_EQ(moved(function), expected);
}

TEST(MovedEntry, KeepsWhatRelativeOperandsMean) {
  // cmp dword [rip+0x200], 1; ret
  const MachineCode comparing{0x83, 0x3d, 0x00, 0x02, 0x00, 0x00, 0x01, 0xc3};
  EXPECT_EQ(moved(comparing),
            (MachineCode{0x83, 0x3d, 0x00, 0x01, 0x00, 0x00, 0x01, 0xe9, 0xfb, 0xfe, 0xff, 0xff}));
  // test rdi, rdi; je +1; nop; ret
  const MachineCode branching{0x48, 0x85, 0xff, 0x74, 0x01, 0x90, 0xc3};
  EXPECT_EQ(moved(branching), (MachineCode{0x48, 0x85, 0xff, 0x0f, 0x84, 0xfd, 0xfe, 0xff, 0xff,
                                           0xe9, 0xf7, 0xfe, 0xff, 0xff}));
}

TEST(MovedEntry, RefusesWhatItWouldBreak) {
  // A loop that begins at the second instruction.
  EXPECT_FALSE(moved({0x53, 0x48, 0x8b, 0x3f, 0x48, 0x85, 0xff, 0x75, 0xf8, 0x5b, 0xc3}));
  // Too short; an unknown instruction; a call that would return into the jump.
  EXPECT_FALSE(moved({0x48, 0x89, 0xf0, 0xc3}));
  EXPECT_FALSE(moved({0xc5, 0xf8, 0x77, 0x90, 0x90, 0xc3}));
  EXPECT_FALSE(moved({0x50, 0xff, 0xd7, 0x59, 0x90, 0xc3}));
}

TEST(OnlyStoredTo, LeavesOutWhatIsLoaded) {
  // mov [rip+0x100], rax; mov [rip+0x200], rax; mov rax, [rip+0x1f9]
  const MachineCode code{0x48, 0x89, 0x05, 0x00, 0x01, 0x00, 0x00, 0x48, 0x89, 0x05, 0x00,
                         0x02, 0x00, 0x00, 0x48, 0x8b, 0x05, 0xf9, 0x01, 0x00, 0x00};
  const Address start = 0x5000;
  EXPECT_EQ(only_stored_to(code, start, {start + 0x107, start + 0x20e, start + 0x400}),
            std::set{start + 0x107});
}

}  // namespace
}  // namespace lifetime::snapshot
