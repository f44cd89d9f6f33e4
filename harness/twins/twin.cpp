#include "harness/twins/twin.hpp"

#include <sys/resource.h>
#include <sys/syscall.h>

#include <ranges>

#include "harness/hosts/python/snapshot/api_results.hpp"
#include "harness/hosts/python/snapshot/scan.hpp"
#include "harness/hosts/python/snapshot/snapshot.hpp"
#include "harness/meters/snapshot/origins.hpp"
#include "harness/run/wire/suite_journal.hpp"
#include "harness/twins/call_sites.hpp"
#include "harness/twins/count_watch.hpp"
#include "harness/twins/faults.hpp"
#include "harness/twins/objects.hpp"
#include "harness/twins/processor.hpp"
#include "harness/twins/recipes.hpp"
#include "harness/twins/twin_heap.hpp"

namespace lifetime::snapshot {
namespace {

void limit_addresses(rlim_t bytes) {
  rlimit limit{};
  lifetime_own_call(SYS_getrlimit, RLIMIT_AS, as_argument(&limit));
  limit.rlim_cur = std::min(bytes, limit.rlim_max);
  lifetime_own_call(SYS_setrlimit, RLIMIT_AS, as_argument(&limit));
}

void begin_scanning() {
  twin_heap().stop();
  limit_addresses(RLIM_INFINITY);
  this_twin.phase = Phase::preparing;
  this_twin.setting->report->is_scanning = true;
  is_observing = false;
  current_period = nobodys;
}

Sighting completed(Sighting sighting) {
  const TwinHeap& heap = twin_heap();
  const auto words_in = [](const auto& letters) {
    return std::string(letters.all().begin(), letters.all().end());
  };
  // A deallocator keeps its type whatever has made the instance.
  if (!this_twin.function.all().empty() && sighting.kind != Sight::type_kept)
    sighting.function = words_in(this_twin.function);
  if (sighting.function.empty()) sighting.function = this_twin.setting->call.function.name;
  sighting.provocation = std::max(sighting.provocation, this_twin.provocation);
  if (sighting.when.empty()) sighting.when = words_in(this_twin.when);
  sighting.script = words_in(this_twin.script);
  if (heap.failed_origin() != 0 || heap.has_run_short()) {
    sighting.script.clear();
    sighting.provocation = Provocation::failed_allocation;
    sighting.when += sighting.when.empty() ? "an allocation fails" : ", and an allocation fails";
  }
  if (heap.failed_origin() != 0)
    Sightings(Circumstances{}).add_stack(sighting, failure_title, heap.failed_origin());
  return sighting;
}

[[noreturn]] void end_with(std::vector<Sighting> sightings, TwinEnding ending) {
  // Code may rely on there being only one 0, and on its never being freed.
  if (this_twin.provocation == Provocation::small_ints) {
    std::erase_if(sightings, [](const Sighting& one) {
      return one.kind != Sight::lost_blocks && one.kind != Sight::surplus;
    });
  }
  SuiteEntry entry;
  for (Sighting& sighting : sightings)
    entry.sightings.push_back({{}, completed(std::move(sighting))});
  set_text(this_twin.setting->report->sightings, encode(entry));
  end_twin(ending);
}

/// What the failed call itself has lost is the interpreter's or another library's.
void excuse_failed_call(Address failed_place) {
  if (failed_place == 0) return;
  twin_heap().for_each_new_block([&](const Block& one) {
    BlockInfo& info = *one.info;
    if (info.state == BlockState::live && checked_frame_of(info.origin) == failed_place)
      info.state = BlockState::reported;
  });
}

/// Tells the snapshot whom to blame, and gives the lines for a surplus and for a theft.
std::map<Sight, std::vector<Stack>> blame_miscounts(const Suspects& suspects,
                                                    Address failed_place) {
  std::map<Sight, std::vector<Stack>> lines;
  const Sightings wording(Circumstances{});
  for (const Suspect& suspect : suspects.all()) {
    if (suspect.object == 0) continue;
    const Identity object = identity_of(suspect.object);
    // The search for lost blocks has the line of an object that the call has made.
    const Block block = block_at(suspect.object);
    if (block && block.info->period == twin_period && block.info->origin != 0 &&
        suspect.excess == count_of(suspect.object)) {
      forget_moves_of(object);
      continue;
    }
    const CountVerdict verdict =
        unmatched_change_of(suspect.object, suspect.excess > 0 ? 1 : -1, failed_place);
    if (verdict.is_others) {
      forget_moves_of(object);
      // One suspect stands for all that its stack has made.
      if (block && block.info->period == twin_period) {
        const std::uint32_t origin = block.info->origin;
        twin_heap().for_each_new_block([&](const Block& one) {
          BlockInfo& info = *one.info;
          info.origin = info.origin == origin ? 0 : info.origin;
        });
      }
      continue;
    }
    const auto moves = noted_moves().find(object.key());
    const auto is_telling = [&](const Move& move) {
      return move.clue >= Clue::pointer_dropped && move.change * suspect.excess > 0;
    };
    // Without a change of the count, the word that is gone may have been a stale one.
    const bool has_changed = suspect.excess < 0 || !verdict.lines.empty();
    if (has_changed &&
        (moves == noted_moves().end() || std::ranges::none_of(moves->second, is_telling))) {
      const bool has_call = !verdict.lines.empty() && verdict.lines[0].call != 0;
      forget_moves_of(object);
      note_move(object, {twin_period,
                         has_call ? verdict.lines[0].call : this_twin.setting->call.function.number,
                         Clue::unexplained, 0, suspect.excess});
    }
    for (const UnmatchedChange& change : verdict.lines) {
      Stack& line =
          lines[suspect.excess > 0 ? Sight::surplus : Sight::stolen].emplace_back(change.title);
      for (const Address frame : change.frames) line.frames.push_back(wording.frame_at(frame));
    }
  }
  return lines;
}

}  // namespace

void begin_twin(const TwinSetting& setting, const Suspects& suspects) {
  constexpr rlim_t most_memory = rlim_t{1} << 30;
  limit_addresses(setting.virtual_bytes + most_memory);
  this_twin.setting = &setting;
  this_twin.is_judged = !suspects.all().empty();
  if (setting.is_again) {
    this_twin.provocation = setting.by;
    set_text(this_twin.when, "the call is made again");
  }
  twin_heap().start();
  if (this_twin.is_judged) on_given_object = note_given_reference;
  for (const Suspect& suspect : suspects.all()) twin_heap().watch(suspect);
  current_period = twin_period;
}

PyObject* take_result(Address result) {
  const Signature& signature = this_twin.setting->call.signature;
  const bool has_raised = PyErr_Occurred() != nullptr;
  const bool has_failed = signature.returns_object ? result == 0
                          : signature.returns_hash ? result == UINTPTR_MAX
                                                   : static_cast<std::int32_t>(result) == -1;
  const std::uint32_t failed = twin_heap().failed_origin();
  if (has_raised && !has_failed &&
      (signature.returns_object || signature.returns_hash ||
       static_cast<std::int32_t>(result) >= 0))
    convict_twin({.kind = Sight::exception_ignored, .count = 1});
  // The interpreter may itself have failed without one.
  if (has_failed && !has_raised && !signature.may_end &&
      (failed == 0 || origin_numbered(failed).is_direct))
    convict_twin({.kind = Sight::exception_missing, .count = 1});
  return signature.returns_object ? as_object(result) : nullptr;
}

void drop_result(PyObject* result) {
  if (result && may_be_handle(address_of(result))) keep_for_good(result);
  Py_DecRef(result);
}

void finish_twin() {
  PyErr_Clear();
  collect_garbage();
  twin_heap().for_each_new_block([](const Block& block) { twin_heap().check_end_of(block); });
  begin_scanning();
  TwinReport& report = *this_twin.setting->report;
  const Address failed_place = checked_frame_of(twin_heap().failed_origin());
  report.has_failed_site = failed_place != 0;
  excuse_failed_call(failed_place);
  report.suspects = suspects_since(*this_twin.setting->before);
  // What has been judged as a warning is judged again, if any Python code can bring it about.
  if (this_twin.provocation >= Provocation::own_code) {
    for (Suspect& suspect : report.suspects.all()) ++suspect.signature;
  }
  if (!this_twin.is_judged) end_twin(TwinEnding::finished);

  std::map<Sight, std::vector<Stack>> lines = blame_miscounts(report.suspects, failed_place);
  std::vector<Sighting> sightings;
  for (auto& [periods, sighting] :
       scan({.first_new = twin_period}, sees_objects(), this_twin.setting->stack_in_use, [](auto) {
       }).sightings) {
    if (!lines[sighting.kind].empty()) sighting.stacks = lines[sighting.kind];
    // An older block is lost by this call, and not by the one that has made it.
    if (periods.front() != twin_period && sighting.kind != Sight::type_kept)
      sighting.function.clear();
    sightings.push_back(std::move(sighting));
  }
  end_with(std::move(sightings), TwinEnding::finished);
}

void convict_twin(Sighting sighting) {
  // It may have been held at a crash.
  heap_lock.unlock();
  this_twin.setting->report->has_failed_site = twin_heap().failed_origin() != 0;
  begin_scanning();
  if (sighting.stacks.empty()) {
    const Address code = this_twin.setting->call.function.code;
    sighting.stacks.push_back({function_title, {Sightings(Circumstances{}).frame_at(code)}});
  }
  end_with({std::move(sighting)}, TwinEnding::convicted);
}

void end_twin(TwinEnding ending) {
  // Without a setting, this is the process that forks the twins.
  if (this_twin.setting) this_twin.setting->report->ending = ending;
  for (;;) lifetime_own_call(SYS_exit_group, this_twin.setting ? 0 : 1);
}

void take_first_snapshot(const TwinSetting& setting, FirstSnapshot& snapshot, std::size_t room) {
  this_twin.setting = &setting;
  begin_scanning();
  const auto keep = [&](std::span<const Balance> few) {
    if (snapshot.balance_count + few.size() > room) end_twin(TwinEnding::stopped);
    std::ranges::copy(few, snapshot.balances() + snapshot.balance_count);
    snapshot.balance_count += few.size();
  };
  const std::vector<Address> lost = scan({}, sees_objects(), setting.stack_in_use, keep).lost;
  if (lost.size() > snapshot.lost.size()) end_twin(TwinEnding::stopped);
  std::ranges::copy(lost, snapshot.lost.begin());
  snapshot.lost_count = lost.size();
  end_twin(TwinEnding::finished);
}

}  // namespace lifetime::snapshot
