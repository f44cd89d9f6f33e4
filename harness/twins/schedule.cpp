#include "harness/twins/schedule.hpp"

#include <sys/wait.h>

#include <cerrno>
#include <map>
#include <mutex>
#include <set>

#include "harness/meters/snapshot/memory_map.hpp"
#include "harness/meters/snapshot/origins.hpp"
#include "harness/meters/snapshot/tracked_heap.hpp"
#include "harness/twins/fork_server.hpp"
#include "harness/twins/objects.hpp"
#include "harness/twins/recipes.hpp"
#include "harness/twins/walls.hpp"

namespace lifetime::snapshot {
namespace {

/// For one function.
constexpr std::size_t most_shapes = 12;
constexpr int most_made_again = 24;
constexpr int most_repeated = 4;
constexpr int most_varied = 5;

struct FunctionRecord {
  /// For each: whether a call has returned, and not raised.
  std::map<std::uint64_t, bool> shapes;
  int made_again = 0;
  int varied = 0;
};

struct RunningCall {
  bool has_twins = false;
  /// Its entry in the record, if it has one.
  bool* has_returned = nullptr;
};

/// By depth.
[[gnu::tls_model(
    "initial-exec")]] constinit thread_local std::array<RunningCall, 4> running_calls{};

std::size_t usable_cores() {
  cpu_set_t cores;
  return sched_getaffinity(0, sizeof cores, &cores) == 0 ? CPU_COUNT(&cores) : 1;
}

bool makes_an_instance(const NativeFunction& function) {
  return function.name.ends_with(".__init__") || function.name.ends_with(".__setstate__") ||
         function.name.ends_with(".__new__");
}

class Schedule : public CallObserver, public HeapPolicy {
 public:
  explicit Schedule(int journal) : journal_(journal) {}

  bool refuses(std::uint32_t origin) override {
    if (origin != 0 && this_thread.call != 0 && !is_seen_[origin].exchange(true)) {
      const std::scoped_lock locked(heap_lock);
      new_origins_.add(origin);
    }
    return false;
  }

  bool before(const NativeCall& call) override {
    if (std::cmp_greater_equal(this_thread.call_depth, running_calls.size())) return false;
    RunningCall& running = running_calls[this_thread.call_depth] = {};
    const std::unique_lock locked(busy_, std::try_to_lock);
    if (!locked || !can_have_twins(call) || PyErr_Occurred()) return false;
    FunctionRecord& record = record_of(call);
    if (record.shapes.size() == most_shapes) return false;
    const PythonCall python(call);
    const auto [entry, is_new] = record.shapes.emplace(python.shape(), false);
    running = {is_new, &entry->second};
    if (!is_new) return false;
    TwinOrder order = order_for(call, python, record);
    order.repeats = record.shapes.size() <= most_repeated && !makes_an_instance(call.function);
    return start(order) == 0;
  }

  void after(const NativeCall& call, Address result) override {
    if (std::cmp_greater_equal(this_thread.call_depth, running_calls.size())) return;
    const RunningCall running = running_calls[this_thread.call_depth];
    // A call that raises may have stopped before what its other arguments lead to.
    const bool is_first_return = running.has_returned && !PyErr_Occurred() &&
                                 !std::exchange(*running.has_returned, true) && !running.has_twins;
    if (new_origins_.all().empty() && !is_first_return) return;
    const int error = errno;
    const std::unique_lock locked(busy_, std::try_to_lock);
    if (!locked) return;
    std::vector<CallSite> sites;
    for (const std::uint32_t origin : take_new_origins()) {
      if (const auto site = call_site_of(origin); site && tried_.lacks(*site))
        sites.push_back(*site);
    }
    if ((!sites.empty() || is_first_return) && !running.has_twins && can_have_twins(call) &&
        record_of(call).made_again++ < most_made_again) {
      const PythonCall python(call);
      TwinOrder order = order_for(call, python, record_of(call));
      order.is_again = true;
      order.result = result;
      order.varies_arguments =
          order.varies_arguments || (is_first_return && record_of(call).varied <= 2 * most_varied);
      if (start(order) == 0) end_twin(TwinEnding::finished);
    }
    for (const CallSite& site : sites) {
      tried_.add(site);
      tally_.sites.insert(portable_name_of(site.place));
    }
    errno = error;
  }

  void wait_until(std::size_t left) {
    const std::scoped_lock locked(busy_);
    reap_until(left);
  }

  TwinTally take_tally() {
    const std::scoped_lock locked(busy_);
    return std::exchange(tally_, {});
  }

  void kill_all() const {
    for (const pid_t server : servers_) kill(server, SIGKILL);
  }

  const std::size_t cores = usable_cores();
  std::set<std::string> listed_functions;

 private:
  /// What ctypes calls takes addresses, which are the caller's promise.
  static bool can_have_twins(const NativeCall& call) {
    return call.signature.is_ordinary && is_checked_code(call.function.code);
  }

  /// A binding tool has one constructor for all its classes.
  FunctionRecord& record_of(const NativeCall& call) {
    const Address bound = call.given[0];
    const bool is_class = bound != 0 && has_flag(type_of(bound), type_subclass);
    return functions_[{call.function.number, is_class ? native_base_of(bound) : 0}];
  }

  std::vector<std::uint32_t> take_new_origins() {
    heap_lock.lock();
    const auto taken = std::exchange(new_origins_, {});
    heap_lock.unlock();
    return {taken.all().begin(), taken.all().end()};
  }

  TwinOrder order_for(const NativeCall& call, const PythonCall& python, FunctionRecord& record) {
    TwinOrder order{call, python, journal_, token_of(getpid(), period_here()), tried_};
    order.varies_arguments = record.varied++ < most_varied;
    const std::vector<Address> objects = python.objects();
    for (const Address object : std::span(objects).first(
             makes_an_instance(call.function) ? 0 : std::min<std::size_t>(objects.size(), 2))) {
      const Address type = type_of(object);
      // A binding tool's functions are instances too.
      if (is_checked_type(type) && !has_flag(type, type_subclass) &&
          field_of(type, TypeField::get) == 0 && types_.insert(native_base_of(type)).second)
        order.instances.push_back(object);
    }
    return order;
  }

  static Address native_base_of(Address type) {
    while (is_host_code(field_of(type, TypeField::dealloc)) && has_flag(type, heap_type) &&
           is_checked_type(field_of(type, TypeField::base)) &&
           field_of(type, TypeField::methods) == 0)
      type = field_of(type, TypeField::base);
    return type;
  }

  pid_t start(const TwinOrder& order) {
    // Within a test, the process waits only if it must.
    reap_until(16 * cores);
    const pid_t server = start_fork_server(order);
    if (server > 0) servers_.push_back(server);
    if (server < 0) note_failure();
    // The test may count on closing it.
    if (server > 0 && maps_a_file()) reap_until(0);
    return server;
  }

  void note_failure() {
    ++tally_.twins;
    ++tally_.unfinished;
  }

  void reap_until(std::size_t left) {
    for (;;) {
      std::erase_if(servers_, [&](pid_t server) {
        int status = 0;
        if (waitpid(server, &status, __WCLONE | WNOHANG) == 0) return false;
        if (status != 0) note_failure();
        return true;
      });
      if (servers_.size() <= left) return;
      if (while_waiting_for_twins) while_waiting_for_twins();
      usleep(2000);
    }
  }

  int journal_;
  /// Without a GIL, a call on another thread gets no twins meanwhile.
  SpinLock busy_;
  std::array<std::atomic<bool>, most_origins> is_seen_{};
  /// Those that the running call is the first to allocate at.
  FixedList<std::uint32_t, 1024> new_origins_;
  std::map<std::pair<std::uint32_t, Address>, FunctionRecord> functions_;
  std::set<Address> types_;
  TriedSites tried_;
  std::vector<pid_t> servers_;
  TwinTally tally_;
};

/// Never deleted, since another thread may be inside it.
constinit Schedule* schedule = nullptr;

}  // namespace

void start_twins(int journal, PyObject* recipes) {
  if (const std::string failure = test_walls(); !failure.empty())
    throw CannotCheck("twins cannot be kept from doing harm, so none is made: " + failure);
  set_recipes(recipes);
  usual_checked_frames = Origin{}.frames.size();
  schedule = new Schedule(journal);
  call_observer = schedule;
  heap_policy = schedule;
}

void make_room_for_twins() {
  // A twin that has left a check has yet to read its result, at the next line of Python.
  if (this_twin.setting) {
    PyErr_Clear();
    collect_garbage();
    end_twin(TwinEnding::stopped);
  }
  if (schedule) schedule->wait_until(2 * schedule->cores);
}

void wait_for_twins() {
  if (schedule) schedule->wait_until(0);
}

TwinTally take_twin_tally() {
  if (!schedule) return {};
  TwinTally tally = schedule->take_tally();
  for (std::string& name : ordinary_functions()) {
    if (schedule->listed_functions.insert(name).second) tally.functions.insert(std::move(name));
  }
  return tally;
}

void stop_twins() {
  if (!schedule) return;
  call_observer = nullptr;
  heap_policy = nullptr;
  schedule->kill_all();
  std::exchange(schedule, nullptr)->wait_until(0);
}

}  // namespace lifetime::snapshot
