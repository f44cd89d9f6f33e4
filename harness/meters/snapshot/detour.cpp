#include "harness/meters/snapshot/detour.hpp"

#include <sys/mman.h>

#include <algorithm>
#include <mutex>
#include <set>

#include "harness/meters/loaded_module.hpp"
#include "harness/meters/snapshot/memory_map.hpp"
#include "harness/meters/snapshot/x86_64.hpp"

// libgcc has it, and no header does.
extern "C" const std::uint32_t* find_unwind_entry(void* code, void* bases) asm("_Unwind_Find_FDE");

namespace lifetime::snapshot {
namespace {

struct UnwindBases {
  void* text;
  void* data;
  void* function;
};

constexpr Address jump_reach = Address{1} << 30;
constexpr Address stub_size = 128;

/// Room for a stub that a jump from `function` can reach, or 0.
Address room_near(Address function) {
  constexpr Address pool_size = Address{64} << 10;
  struct Pools : std::vector<Range> {};
  auto& pools = lasting<Pools>();
  for (Range& pool : pools) {
    if (pool.start < pool.end && pool.start - function + jump_reach < 2 * jump_reach)
      return std::exchange(pool.start, pool.start + stub_size);
  }
  // Below first: above a program lies the room of its heap.
  for (const bool is_below : {true, false}) {
    for (Address distance = pool_size; distance < jump_reach / 2; distance += 4 * pool_size) {
      const Address start = page_floor(is_below ? function - distance : function + distance);
      if (!map_exactly({start, start + pool_size}, PROT_READ | PROT_EXEC)) continue;
      pools.push_back({start + stub_size, start + pool_size});
      return start;
    }
  }
  return 0;
}

struct WritableCode {
  int batches = 0;
  std::set<Address> pages;
};

/// It stays executable meanwhile, for threads that are running in the same page.
bool write_code(Address place, const MachineCode& code) {
  const DetourBatch batch;
  const std::scoped_lock locked(records_lock);
  std::set<Address>& pages = lasting<WritableCode>().pages;
  for (Address page = page_floor(place); page < place + code.size(); page += page_size) {
    if (pages.contains(page)) continue;
    if (!protect({page, page + page_size}, PROT_READ | PROT_WRITE | PROT_EXEC)) return false;
    pages.insert(page);
  }
  std::ranges::copy(code, &at<std::uint8_t>(place));
  return true;
}

/// From the tables for unwinding; 0 if they do not have it.
std::size_t function_size(Address function) {
  UnwindBases bases{};
  const std::uint32_t* entry = find_unwind_entry(&at<char>(function), &bases);
  // Its length and its common part come first, and then the start and the size, as offsets.
  const bool is_usual = entry && address_of(bases.function) == function &&
                        address_of(entry + 2) + static_cast<std::int32_t>(entry[2]) == function;
  return is_usual ? entry[3] : 0;
}

}  // namespace

DetourBatch::DetourBatch() {
  const std::scoped_lock locked(records_lock);
  ++lasting<WritableCode>().batches;
}

DetourBatch::~DetourBatch() {
  const std::scoped_lock locked(records_lock);
  auto& [batches, pages] = lasting<WritableCode>();
  if (--batches > 0) return;
  for (auto next = pages.begin(); next != pages.end();) {
    Range run{*next, *next};
    for (; next != pages.end() && *next == run.end; ++next) run.end += page_size;
    protect(run, PROT_READ | PROT_EXEC);
  }
  pages.clear();
}

bool divert_pointer(Address& pointer, Address wrapper, Address context) {
  const Address stub = room_near(pointer);
  if (stub == 0 || !write_code(stub, gate_code({}, wrapper, context))) return false;
  for (const LoadedModule& module : loaded_modules()) {
    if (module.holds(&pointer)) return module.overwrite(&pointer, stub);
  }
  pointer = stub;
  return true;
}

bool detour(Address function, Range inside, Address wrapper, Address context, Address& original) {
  const std::size_t size = function_size(function);
  const Address stub = size == 0 ? 0 : room_near(function);
  if (stub == 0) return false;
  MachineCode code = gate_code(inside, wrapper, context);
  original = stub + code.size();
  const std::optional<MachineCode> entry =
      moved_entry({&at<std::uint8_t>(function), size}, original);
  if (!entry) return false;
  code.insert(code.end(), entry->begin(), entry->end());
  return code.size() <= stub_size && write_code(stub, code) &&
         write_code(function, jump_code(function, stub));
}

}  // namespace lifetime::snapshot
