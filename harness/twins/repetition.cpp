#include "harness/twins/repetition.hpp"

#include <ctime>
#include <mutex>

#include "harness/hosts/python/snapshot/sightings.hpp"
#include "harness/meters/process_size.hpp"
#include "harness/meters/snapshot/fork.hpp"
#include "harness/meters/snapshot/memory.hpp"
#include "harness/meters/snapshot/origins.hpp"
#include "harness/meters/snapshot/resources.hpp"
#include "harness/twins/held_objects.hpp"
#include "harness/twins/objects.hpp"
#include "harness/twins/recipes.hpp"
#include "harness/twins/twin_heap.hpp"

namespace lifetime::snapshot {
namespace {

bool is_checked_codes(const BlockInfo& info) {
  return info.period == twin_period && info.origin != 0 &&
         !origin_numbered(info.origin).is_through_callback;
}

std::int64_t new_pointers_to(Address object) {
  std::int64_t pointers = 0;
  const Memory memory(0);
  memory.for_each_block([&](const Block& block) {
    if (!is_checked_codes(*block.info)) return;
    memory.for_each_word(block, [&](Address, Address value) { pointers += value == object; });
  });
  return pointers;
}

/// It uses each freed block again at once.
class CountingHeap : public HeapPolicy {
 public:
  void note_allocation(const Block& block) override { count(block, 1); }

  bool takes_freed(const Block& block, Address) override {
    // What a call may be given only once, such as a handle to close, says nothing here.
    if (!block.info->is_allocated()) end_twin(TwinEnding::finished);
    const std::scoped_lock locked(heap_lock);
    count(block, -1);
    recycle(block);
    return true;
  }

  bool moves_blocks() const override { return true; }

  std::int64_t checked_bytes = 0;
  std::int64_t all_bytes = 0;

 private:
  void count(const Block& block, std::int64_t sign) {
    all_bytes += sign * static_cast<std::int64_t>(room_of(block));
    if (is_checked_codes(*block.info)) checked_bytes += sign * block.info->size;
  }
};

struct Gauge {
  Sight kind;
  /// It has to rise by so much in each of two windows, and is certain from this level on.
  std::int64_t least_rise;
  std::int64_t certain;
  std::int64_t first = 0;
  std::int64_t last = 0;
  int rises = 0;
};

double cpu_seconds() { return static_cast<double>(std::clock()) / CLOCKS_PER_SEC; }

class Repetition {
 public:
  explicit Repetition(const TwinSetting& setting)
      : call_(setting.call), objects_(setting.python.objects()), held_(objects_) {
    for (const Address object : objects_) counts_.push_back(count_of(object));
    heap_policy = &heap_;
  }

  [[noreturn]] void run() {
    // Longer than the caches that libraries commonly have.
    constexpr std::int64_t enough_calls = 1 << 17;
    constexpr double most_seconds = 1;
    constexpr double least_seconds = 0.003;
    make_calls(4);
    for (Gauge& gauge : gauges_) gauge.first = gauge.last = level_of(gauge.kind);
    // Each window is as long as all before it, so that a container leaps in each.
    for (int windows = 1;; ++windows) {
      make_calls(calls_);
      if (const Address robbed = held_.robbed()) convict_of_theft(robbed);
      const Gauge* rising = read_gauges();
      const bool is_open =
          held_.are_falling() ||
          std::ranges::any_of(gauges_, [](const Gauge& one) { return one.rises > 0; });
      if (rising && is_callers_own(*rising)) break;
      if (rising && (rising->last - rising->first >= rising->certain || calls_ >= enough_calls))
        convict(*rising, Provocation::call_itself);
      if (rising && cpu_seconds() > most_seconds) convict(*rising, Provocation::short_loop);
      const bool is_long = calls_ >= 2048 || (windows >= 2 && cpu_seconds() > least_seconds);
      if ((!is_open && is_long) || calls_ >= enough_calls || cpu_seconds() > most_seconds) break;
    }
    end_twin(TwinEnding::finished);
  }

  [[noreturn]] void alternate(Sight kind, PyObject* other) {
    make_calls(1);
    const bool raised_alone = has_raised_;
    const auto level_after = [&](int times) {
      for (int made = 0; made < times; ++made) {
        if (other) Py_DecRef(PyObject_CallFunctionObjArgs(other, nullptr));
        PyErr_Clear();
        make_one_call();
        // The other function may only have put this one out of order.
        if (has_raised_ != raised_alone) end_twin(TwinEnding::stopped);
      }
      collect_garbage();
      return level_of(kind);
    };
    const std::int64_t first = level_after(16);
    const std::int64_t least_rise = std::ranges::find(gauges_, kind, &Gauge::kind)->least_rise;
    end_twin(level_after(128) - first >= least_rise ? TwinEnding::convicted : TwinEnding::finished);
  }

 private:
  void make_one_call() {
    const Address result = call_.make(call_.given);
    has_raised_ = PyErr_Occurred() != nullptr;
    PyErr_Clear();
    if (!call_.signature.returns_object || result == 0) return;
    const long long number = number_in(result);
    gives_handles_ = gives_handles_ || std::exchange(number_, number).value_or(number) != number;
    Py_DecRef(as_object(result));
  }

  void make_calls(std::int64_t times) {
    for (std::int64_t i = 0; i < times; ++i, ++calls_) {
      make_one_call();
      // A table of the living must not follow the garbage.
      if (calls_ % 256 == 255) collect_garbage();
    }
    collect_garbage();
  }

  /// One that changes from call to call may be a handle, alone or in a tuple.
  long long number_in(Address result) const {
    unsigned long long sum = 0;
    const auto add = [&](Address item) {
      if (type_of(item) == address_of(&PyLong_Type)) {
        sum += PyLong_AsLongLong(as_object(item));
      } else if (may_be_handle(item)) {
        sum += calls_;
      }
      return true;
    };
    if (type_of(result) == address_of(&PyTuple_Type)) {
      traverse(result, add);
    } else {
      add(result);
    }
    PyErr_Clear();
    return static_cast<long long>(sum);
  }

  std::int64_t level_of(Sight kind) const {
    if (kind == Sight::threads_pile_up)
      return &is_single_threaded && is_single_threaded != 0 ? 0 : std::ssize(other_threads());
    if (kind == Sight::descriptors_pile_up) return lowest_free_descriptor();
    if (kind == Sight::memory_piles_up) return heap_.checked_bytes;
    const ProcessSize size = process_size();
    return size.resident_bytes - size.shared_bytes - 2 * heap_.all_bytes;
  }

  /// The first that has kept rising, or null.
  const Gauge* read_gauges() {
    for (Gauge& gauge : gauges_) {
      const std::int64_t level = level_of(gauge.kind);
      gauge.rises =
          level - std::exchange(gauge.last, level) >= gauge.least_rise ? gauge.rises + 1 : 0;
    }
    const auto* found =
        std::ranges::find_if(gauges_, [](const Gauge& one) { return one.rises >= 2; });
    return found == gauges_.end() ? nullptr : found;
  }

  /// It stores what it is given, or adds to an object that the caller can drop.
  bool is_callers_own(const Gauge& gauge) const {
    if (gauge.kind == Sight::threads_pile_up || gauge.kind == Sight::descriptors_pile_up)
      return false;
    for (std::size_t i = 0; i < objects_.size(); ++i) {
      const std::int64_t stored = is_immortal(objects_[i]) ? new_pointers_to(objects_[i])
                                                           : count_of(objects_[i]) - counts_[i];
      if (stored >= calls_ / 2) return true;
      if (gauge.kind == Sight::size_piles_up && is_checked_type(type_of(objects_[i])) &&
          field_of(type_of(objects_[i]), TypeField::get) == 0)
        return true;
    }
    std::int64_t behind = 0;
    std::vector<Address> owners = objects_;
    // Python code can also empty what the function's module shows it.
    if (!owners.empty() && is_subtype(type_of(owners[0]), address_of(&PyModule_Type)))
      owners.push_back(address_of(PyModule_GetDict(as_object(owners[0]))));
    for (const Address start : blocks_behind(owners)) {
      if (const BlockInfo& info = *block_at(start).info; is_checked_codes(info))
        behind += info.size;
    }
    return gauge.kind == Sight::memory_piles_up && 2 * behind >= gauge.last - gauge.first;
  }

  [[noreturn]] static void convict_of_theft(Address object) {
    heap_policy = nullptr;
    convict_twin({.kind = Sight::stolen,
                  .count = 1,
                  .object = describe_object(object, false),
                  .provocation = Provocation::python_code,
                  .when = "the call is repeated"});
  }

  [[noreturn]] void convict(const Gauge& gauge, Provocation provocation) const {
    // They would be the caller's to close, so nothing is known.
    if (gives_handles_) end_twin(TwinEnding::stopped);
    heap_policy = nullptr;
    Sighting sighting{.kind = gauge.kind,
                      .count = calls_,
                      .bytes = gauge.last - gauge.first,
                      .provocation = provocation,
                      .when = "the call is repeated"};
    Sightings(Circumstances{}).add_stack(sighting, allocation_title, likeliest_origin(gauge.kind));
    convict_twin(std::move(sighting));
  }

  const NativeCall& call_;
  std::vector<Address> objects_;
  HeldObjects held_;
  std::vector<std::int32_t> counts_;
  CountingHeap heap_;
  std::int64_t calls_ = 0;
  std::optional<long long> number_;
  bool gives_handles_ = false;
  bool has_raised_ = false;
  /// Causes come before their symptoms.
  std::array<Gauge, 4> gauges_{{{Sight::threads_pile_up, 2, 100},
                                {Sight::descriptors_pile_up, 2, 200},
                                {Sight::memory_piles_up, 1, 128 << 20},
                                {Sight::size_piles_up, 32 << 10, 128 << 20}}};
};

/// The twin stays in its first phase: a crash may only show that the call must not be repeated.
void begin_repeating(const TwinSetting& setting) {
  begin_twin(setting, {});
  this_thread.wants_new_slots = false;
  call_observer = nullptr;
  stop_watching_counts_at_border();
}

}  // namespace

int lowest_free_descriptor() { return Descriptor(dup(STDOUT_FILENO)).number(); }

std::uint32_t likeliest_origin(Sight kind) {
  std::map<std::uint32_t, std::int64_t> weights;
  for (const Resource& resource : open_resources()) {
    if (resource.period == twin_period && kind != Sight::memory_piles_up)
      ++weights[resource.origin];
  }
  if (kind == Sight::memory_piles_up) {
    Memory(0).for_each_block([&](const Block& block) {
      if (is_checked_codes(*block.info)) weights[block.info->origin] += block.info->size;
    });
  }
  const auto most = std::ranges::max_element(weights, {}, [](auto& entry) { return entry.second; });
  return most == weights.end() ? 0 : most->first;
}

void repeat_call(const TwinSetting& setting) {
  begin_repeating(setting);
  Repetition(setting).run();
}

void alternate_call(const TwinSetting& setting, Sight kind, int other) {
  begin_repeating(setting);
  PyObject* function = other < 0 ? nullptr : other_function(other);
  if (other >= 0 && !function) end_twin(TwinEnding::stopped);
  setting.report->has_more = true;
  Repetition(setting).alternate(kind, function);
}

}  // namespace lifetime::snapshot
