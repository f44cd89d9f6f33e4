#include "harness/twins/fork_server.hpp"

#include <fcntl.h>
#include <sys/mman.h>
#include <sys/prctl.h>
#include <sys/resource.h>
#include <sys/syscall.h>

#include <cerrno>
#include <mutex>
#include <set>

#include "harness/hosts/python/snapshot/snapshot.hpp"
#include "harness/meters/process_size.hpp"
#include "harness/meters/snapshot/memory_map.hpp"
#include "harness/meters/snapshot/quarantine.hpp"
#include "harness/twins/faults.hpp"
#include "harness/twins/processor.hpp"
#include "harness/twins/recipes.hpp"
#include "harness/twins/repetition.hpp"
#include "harness/twins/supervision.hpp"
#include "harness/twins/twin_heap.hpp"
#include "harness/twins/walls.hpp"

namespace lifetime::snapshot {
namespace {

/// Leaves a twin's part of the stack.
struct LeavingTwin {};

template <class Value>
Value* shared_memory(std::size_t size) {
  const long mapped = syscall(SYS_mmap, 0L, size, PROT_READ | PROT_WRITE,
                              MAP_SHARED | MAP_ANONYMOUS | MAP_NORESERVE, -1, 0L);
  if (mapped == -1) end_twin(TwinEnding::stopped);
  return &at<Value>(static_cast<Address>(mapped));
}

constexpr double seconds_for_all = 20;

using Life = std::function<void(const Suspects&)>;

class ForkServer {
 public:
  ForkServer(const TwinOrder& order, pid_t parent, Address stack_in_use)
      : order_(order),
        parent_(parent),
        setting_{.call = order.call,
                 .python = order.python,
                 .is_again = order.is_again,
                 .stack_in_use = stack_in_use} {}

  [[noreturn]] void serve() {
    const Preparation prepared = prepare();
    if (prepared.is_wanted && run_control()) {
      const bool is_clean = said_.empty();
      if (order_.repeats && is_clean) run_repetition();
      for (int variant = 0; variant < std::ssize(prepared.variants); ++variant) {
        if (prepared.variants[variant] == 0 || !is_clean_in_all_rounds(variant))
          run_rounds_of(variant);
      }
      // These come last, so that a fault is told with what Python code can do about it.
      spent_seconds_ = std::min(spent_seconds_, seconds_for_all / 2);
      fail_each_site();
    }
    write({.twins = tally_});
    for (;;) lifetime_own_call(SYS_exit_group, 0);
  }

 private:
  Preparation prepare() {
    // It may meet a lock that another thread held.
    constexpr int most_seconds = 20;
    lifetime_own_call(SYS_alarm, most_seconds);
    PyErr_Clear();
    const Preparation prepared =
        prepare_recipes(order_.call, order_.python, order_.varies_arguments, order_.instances);
    if (prepared.is_wanted && order_.result != 0) keep_for_good(as_object(order_.result));
    lifetime_own_call(SYS_alarm, 0);
    check_quarantine();
    forget_misuses();
    setting_.by = prepared.is_private ? Provocation::own_code : Provocation::python_code;
    setting_.virtual_bytes = process_size().virtual_bytes;
    setting_.report = shared_memory<TwinReport>(sizeof(TwinReport));
    setting_.before = new MemoryBefore;
    return prepared;
  }

  /// A call that is made again may need a few more to come to a site again, as to a resize.
  void make_calls() const {
    this_twin.phase = Phase::calling;
    const int calls = order_.is_again ? 8 : 1;
    for (int made = 0; made < calls && twin_heap().failed_origin() == 0; ++made) {
      drop_result(take_result(order_.call.make(order_.call.given)));
      PyErr_Clear();
    }
  }

  /// Whether the others are worth their time.
  bool run_control() {
    const TwinEnding ending = run(
        [&](const Suspects& suspects) {
          begin_twin(setting_, suspects);
          // A crash may only show that the call must not be repeated.
          if (order_.is_again) this_twin.provocation = Provocation::call_itself;
          twin_heap().list_sites(setting_.report->sites);
          make_calls();
          if (order_.is_again) this_twin.provocation = setting_.by;
          finish_twin();
        },
        3);
    has_run_control_ = true;
    sites_.assign(setting_.report->sites.all().begin(), setting_.report->sites.all().end());
    constexpr double least_seconds = 0.3;
    seconds_for_a_twin_ = least_seconds + 4 * last_seconds_;
    return ending == TwinEnding::finished ||
           (ending == TwinEnding::stopped && setting_.report->has_met_wall);
  }

  void run_repetition() {
    ++tally_.twins;
    const TwinEnding ending = fork_twin([&] { repeat_call(setting_); }, 3);
    if (ending <= TwinEnding::stopped) ++tally_.unfinished;
    if (ending != TwinEnding::convicted) return;
    SuiteEntry entry = last_sightings();
    for (auto& [tests, sighting] : entry.sightings) {
      if (sighting.provocation != Provocation::call_itself || !can_be_undone(sighting.kind))
        continue;
      sighting.provocation = Provocation::missing_call;
      sighting.when += ", without another function of the module that stops the growth";
    }
    pass_on(std::move(entry));
  }

  /// As in a queue, which is the caller's to empty.
  bool can_be_undone(Sight kind) {
    const auto ending_with = [&](int other) {
      setting_.report->has_more = false;
      return fork_twin([&] { alternate_call(setting_, kind, other); }, 0);
    };
    if (ending_with(-1) != TwinEnding::convicted) return false;
    for (int other = 0; setting_.report->has_more && spent_seconds_ < seconds_for_all / 2;
         ++other) {
      if (ending_with(other) == TwinEnding::finished) return true;
    }
    return false;
  }

  void fail_each_site() {
    TriedSites tried = order_.tried;
    // What a new site has allocated is at stake at those that follow, also if they were tried.
    constexpr int most_tried_again = 6;
    int again = 0;
    for (const CallSite& site : sites_) {
      if (tried.add(site)) {
        again = most_tried_again;
      } else if (again-- <= 0) {
        continue;
      }
      const std::uint64_t name = portable_name_of(site.place);
      tally_.sites.insert(name);
      const TwinEnding ending = run([&](const Suspects& suspects) {
        begin_twin(setting_, suspects);
        twin_heap().fail_at(site);
        make_calls();
        finish_twin();
      });
      if (ending == TwinEnding::aborted) ++tally_.aborts;
      if (ending == TwinEnding::aborted ||
          (ending > TwinEnding::aborted && setting_.report->has_failed_site))
        tally_.failed_sites.insert(name);
    }
  }

  static void live(const TwinSetting& setting, const Suspects& suspects, int variant, int round) {
    begin_twin(setting, suspects);
    if (run_variant(variant, round) == VariantEnd::unwinding) throw LeavingTwin{};
    finish_twin();
  }

  /// Most variants are, and then one twin is enough for them.
  bool is_clean_in_all_rounds(int variant) {
    const auto is_judged = [&](const Suspect& suspect) {
      return judged_.contains(suspect.signature);
    };
    const bool is_clean =
        has_time() &&
        fork_twin([&] { live(setting_, {}, variant, all_rounds); }, 0) == TwinEnding::finished &&
        std::ranges::all_of(setting_.report->suspects.all(), is_judged);
    tally_.twins += is_clean ? 1 : 0;
    return is_clean;
  }

  void run_rounds_of(int variant) {
    constexpr int most_rounds = 48;
    for (int round = 0; round < most_rounds; ++round) {
      run([&](const Suspects& suspects) { live(setting_, suspects, variant, round); });
      if (!setting_.report->has_more) return;
    }
    ++tally_.twins, ++tally_.unfinished;
  }

  bool has_time() const { return spent_seconds_ < seconds_for_all; }

  /// If the twin leaves something odd that is new, a second one does the same and is judged.
  TwinEnding run(const Life& life, double seconds = 0) {
    ++tally_.twins;
    setting_.report->has_more = false;
    TwinEnding ending = has_time() ? fork_twin([&] { life({}); }, seconds) : TwinEnding::killed;
    const Suspects suspects = setting_.report->suspects;
    const auto is_new = [&](const Suspect& suspect) {
      return judged_.insert(suspect.signature).second;
    };
    if (ending == TwinEnding::finished && std::ranges::count_if(suspects.all(), is_new) > 0) {
      const double first_seconds = last_seconds_;
      ending = has_first_snapshot() ? fork_twin([&] { life(suspects); }, 5) : TwinEnding::stopped;
      last_seconds_ = first_seconds;
    }
    if (ending <= TwinEnding::stopped) ++tally_.unfinished;
    if (ending >= TwinEnding::convicted) pass_on(last_sightings());
    return ending;
  }

  TwinEnding fork_twin(const std::function<void()>& life, double more_seconds) {
    TwinReport& report = *setting_.report;
    report.ending = TwinEnding::killed;
    report.is_scanning = report.has_failed_site = report.has_met_wall = false;
    report.suspects.clear();
    report.sites.clear();
    report.sightings.clear();
    const pid_t server = getpid();
    const auto twin = static_cast<pid_t>(lifetime_own_call(SYS_clone, SIGCHLD));
    if (twin == 0) {
      lifetime_own_call(SYS_prctl, PR_SET_PDEATHSIG, SIGKILL);
      if (getppid() != server) end_twin(TwinEnding::killed);
      close(order_.journal);
      life();
    }
    if (twin < 0) return TwinEnding::killed;
    last_seconds_ =
        supervise(twin, parent_, seconds_for_a_twin_ + more_seconds, report.is_scanning);
    if (!report.is_scanning) spent_seconds_ += last_seconds_;
    return report.ending;
  }

  bool has_first_snapshot() {
    if (has_first_snapshot_) return *has_first_snapshot_;
    // An object has 16 bytes at least.
    const std::size_t room = static_cast<std::size_t>(process_size().resident_bytes) / 16;
    const std::size_t size = sizeof(FirstSnapshot) + room * sizeof(Balance);
    auto& first = *shared_memory<FirstSnapshot>(size);
    has_first_snapshot_ =
        fork_twin([&] { take_first_snapshot(setting_, first, room); }, 1) == TwinEnding::finished;
    if (*has_first_snapshot_) {
      // No twin changes them, or gives them back.
      adopt_balances({first.balances(), first.balance_count});
      mark_as_reported(
          {first.lost.begin(), first.lost.begin() + static_cast<std::ptrdiff_t>(first.lost_count)});
    }
    setting_.virtual_bytes += size;
    return *has_first_snapshot_;
  }

  SuiteEntry last_sightings() const {
    const std::span<const char> letters = setting_.report->sightings.all();
    if (letters.empty() || letters.back() != '\n') return {};
    return decode_suite_entry({letters.data(), letters.size()});
  }

  /// A fault of the call itself shows in each twin, and is said once.
  void pass_on(SuiteEntry entry) {
    std::erase_if(entry.sightings, [&](SuiteEntry::Seen& seen) {
      seen.tests = {order_.test};
      seen.sighting.rank = tally_.twins;
      if (!has_run_control_ &&
          (seen.sighting.kind == Sight::surplus || seen.sighting.kind == Sight::stolen)) {
        seen.sighting.provocation = Provocation::call_itself;
        seen.sighting.when.clear();
      }
      const bool is_warning = seen.sighting.provocation >= Provocation::own_code;
      const auto is_said = [&](const std::string& key) {
        return said_.contains(key) && (is_warning || !said_.at(key));
      };
      std::string key = text("{} {}", name_of(seen.sighting.kind), seen.sighting.function);
      for (const Stack& stack : seen.sighting.stacks) {
        if (stack.title != failure_title || seen.sighting.stacks.front().title == function_title)
          key += stack.frames.front();
        if (stack.title == function_title && is_said(key)) return true;
      }
      if (is_said(key)) return true;
      said_[key] = is_warning;
      return false;
    });
    if (!entry.sightings.empty()) write(entry);
  }

  void write(const SuiteEntry& entry) const {
    const std::string line = encode(entry);
    lifetime_own_call(SYS_write, order_.journal, as_argument(line.data()), std::ssize(line));
  }

  const TwinOrder& order_;
  pid_t parent_;
  TwinSetting setting_;
  std::vector<CallSite> sites_;
  TwinTally tally_;
  std::set<std::uint64_t> judged_;
  /// For each: whether it was only a warning, which must not hide the same error.
  std::map<std::string, bool> said_;
  bool has_run_control_ = false;
  std::optional<bool> has_first_snapshot_;
  /// Of the processor's time.
  double seconds_for_a_twin_ = 0;
  double last_seconds_ = 0;
  double spent_seconds_ = 0;
};

/// Unlike with fork(), no handler of the program's runs, and it gets no SIGCHLD.
pid_t fork_quietly() {
  const std::scoped_lock records(records_lock);
  const std::scoped_lock heap(heap_lock);
  return static_cast<pid_t>(lifetime_own_call(SYS_clone, 0));
}

/// Until the walls stand, no code of the program's may run.
void leave_real_process(int journal, int done) {
  constexpr int low_priority = 10;
  this_twin = {};
  // A twin never returns to a native call that is around this one.
  this_thread.call = this_thread.given_list = this_thread.call_depth = 0;
  call_observer = nullptr;
  heap_policy = nullptr;
  current_period = nobodys;
  forget_counts();
  forget_suspects();
  handle_faults_of_twins();
  std::ignore = nice(low_priority);
  // It has then replaced the pipe, whose end the real process waits for.
  if (!build_walls(journal)) end_twin(TwinEnding::stopped);
  close(done);
}

}  // namespace

pid_t start_fork_server(const TwinOrder& order) {
  // A caller may hold a reference in a register alone.
  __builtin_unwind_init();
  Address stack_in_use = 0;
  asm volatile("mov %%rsp, %0" : "=r"(stack_in_use));
  std::array<int, 2> ends{};
  if (syscall(SYS_pipe2, ends.data(), O_CLOEXEC) != 0) return -1;
  sigset_t all;
  sigset_t before;
  sigfillset(&all);
  pthread_sigmask(SIG_SETMASK, &all, &before);
  const pid_t parent = getpid();
  const pid_t server = fork_quietly();
  if (server == 0) {
    try {
      leave_real_process(order.journal, ends[1]);
      // It outlives this frame in a twin that unwinds.
      (new ForkServer(order, parent, stack_in_use))->serve();
    } catch (const LeavingTwin&) {
      return 0;
    } catch (const std::exception&) {
      end_twin(TwinEnding::stopped);
    }
  }
  close(ends[1]);
  if (server > 0) wait_for_end_of(ends[0]);
  close(ends[0]);
  pthread_sigmask(SIG_SETMASK, &before, nullptr);
  return std::max(server, -1);
}

}  // namespace lifetime::snapshot
