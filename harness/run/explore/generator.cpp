#include "harness/run/explore/generator.hpp"

#include <array>
#include <numeric>

#include "harness/model/step_parser.hpp"
#include "harness/run/explore/call_generator.hpp"
#include "harness/run/explore/dice.hpp"
#include "harness/run/plan/plan.hpp"

namespace lifetime {
namespace {

void scramble_strides(Tensor& tensor, Dice& dice) {
  std::vector<std::size_t> axes(tensor.shape.size());
  std::iota(axes.rbegin(), axes.rend(), 0);
  for (std::size_t i = axes.size(); i > 1; --i) {
    if (dice.one_in(2)) std::swap(axes[i - 1], axes[dice.below(i)]);
  }
  std::int64_t stride = 1;
  for (const std::size_t axis : axes) {
    if (dice.one_in(4)) stride *= 2;
    tensor.strides[axis] = dice.one_in(10) ? 0 : dice.one_in(12) ? -stride : stride;
    stride *= std::max<std::int64_t>(tensor.shape[axis], 1);
  }
}

Tensor generate_tensor(Dice& dice) {
  constexpr std::array dtypes{"bool",    "int8",     "int16",     "int32",      "int64",
                              "uint8",   "uint16",   "uint32",    "uint64",     "float16",
                              "float64", "bfloat16", "complex64", "complex128", "float8_e5m2"};
  constexpr std::array ranks{0, 1, 1, 1, 2, 2, 2, 3, 3, 4, 5, 6, 9};
  constexpr std::array extents{1, 1, 2, 2, 2, 3, 3, 4, 5, 8, 17, 64, 1025};
  constexpr std::int64_t most_elements = 8192;
  Tensor tensor;
  if (dice.one_in(2)) tensor.dtype = parse_dtype(dice.pick(dtypes));
  std::int64_t elements = 1;
  for (int axes = dice.pick(ranks); axes > 0; --axes) {
    const int extent = dice.pick(extents);
    elements *= tensor.shape.emplace_back(elements * extent > most_elements ? 1 : extent);
  }
  if (!tensor.shape.empty() && dice.one_in(12)) {
    tensor.shape[dice.below(tensor.shape.size())] = 0;
    tensor.null_data = dice.one_in(2);
  }
  tensor.strides = compact_strides(tensor.shape);
  if (dice.one_in(3)) {
    scramble_strides(tensor, dice);
  } else {
    tensor.null_strides = dice.one_in(15);
  }
  if (!tensor.null_data && dice.one_in(10))
    tensor.byte_offset = item_size(tensor.dtype) * (1 + dice.below(16));
  if (!tensor.null_data && dice.one_in(15)) tensor.misalignment = item_size(tensor.dtype);
  tensor.read_only = dice.one_in(15);
  tensor.null_deleter = dice.one_in(40);
  return tensor;
}

/// Writes steps that are valid by construction.
class StepWriter {
 public:
  StepWriter(const Abilities& target, Role role, const Entry* importer, const Entry* exporter,
             Dice& dice)
      : target_(target), role_(role), importer_(importer), exporter_(exporter), dice_(dice) {}

  Strings write() {
    const int length = 2 + dice_.below(dice_.one_in(4) ? 32 : 12);
    while (std::ssize(steps_) < length) add_step();
    while (!live_.empty()) {
      drop(dice_.below(live_.size()));
      if (!live_.empty() && dice_.one_in(2)) read(dice_.pick(live_));
    }
    return std::move(steps_);
  }

 private:
  bool is_opaque() const { return role_ == Role::consumer && importer_->opaque; }

  std::string manner_from(const std::vector<Manner>& manners) {
    return manners.empty() || !dice_.one_in(5) ? "" : " " + name_of(dice_.pick(manners));
  }

  void add_holder(const std::string& how, bool is_export = false) {
    live_.push_back({text("{}{}", is_export ? 'e' : 't', ++holders_), is_export});
    steps_.push_back(text("{} = {}", live_.back().name, how));
  }

  void add_first_tensor() {
    add_holder(role_ == Role::consumer ? "import" + manner_from(importer_->manners) : "make");
  }

  /// The newest for long chains, or the last one again for many holders of one owner.
  std::string choose_tensor() {
    Strings tensors;
    for (const Holder& holder : live_) {
      if (!holder.is_export) tensors.push_back(holder.name);
    }
    if (tensors.empty()) return "";
    if (!contains(tensors, subject_) || !dice_.one_in(3))
      subject_ = dice_.one_in(3) ? dice_.pick(tensors) : tensors.back();
    return subject_;
  }

  void read(const Holder& holder) {
    const bool can_read = contains(target_.verbs, Verb::read) || !target_.exporters.empty();
    if (can_read && !is_opaque()) steps_.push_back("read " + holder.name);
  }

  void drop(int index) {
    std::vector<Manner> manners = target_.manners;
    std::erase(manners, Manner::on_threads);
    std::erase(manners, Manner::to_scope);
    if (live_[index].is_export) std::erase(manners, Manner::in_cycle);
    if (live_[index].is_export) std::erase(manners, Manner::unclosed);
    steps_.push_back(text("drop {}{}", live_[index].name, manner_from(manners)));
    live_.erase(live_.begin() + index);
  }

  /// What follows a documented hazard is the caller's own fault.
  void call(const std::string& tensor) {
    if (target_.calls.empty()) return;
    const Call chosen = dice_.pick(target_.calls);
    if (!chosen.hazard)
      steps_.push_back(text("{} {} {}", name_of(chosen.verb), tensor, chosen.name));
  }

  void race(const std::string& tensor) {
    if (!contains(target_.manners, Manner::on_threads) || !exporter_ || contains(steps_, "end"))
      return;
    steps_.insert(steps_.end(), {"repeat on-threads", "r = export " + tensor, "drop r", "end"});
  }

  void add_step() {
    const std::string tensor = choose_tensor();
    const int roll = dice_.below(100);
    if (tensor.empty() || roll < 4) {
      add_first_tensor();
    } else if (roll < 20) {
      drop(dice_.below(live_.size()));
    } else if (roll < 23) {
      steps_.emplace_back("collect");
    } else if (is_opaque()) {
      return;
    } else if (roll < 33) {
      read(dice_.pick(live_));
    } else if (roll < 42) {
      call(tensor);
    } else if (roll < 43) {
      race(tensor);
    } else if (roll < 62) {
      if (contains(target_.verbs, Verb::view)) add_holder("view " + tensor);
    } else if (roll < 77) {
      if (importer_ && !importer_->reimporters.empty()) add_holder("reimport " + tensor);
    } else if (exporter_) {
      add_holder(text("export {}{}", tensor, manner_from(exporter_->manners)), true);
    }
  }

  const Abilities& target_;
  Role role_;
  const Entry* importer_;
  const Entry* exporter_;
  Dice& dice_;
  Strings steps_;
  std::vector<Holder> live_;
  int holders_ = 0;
  std::string subject_;
  /// The imports and exports among the steps.
};

}  // namespace

std::vector<Tensor> generate_tensors(std::uint64_t seed) {
  constexpr std::size_t count = 600;
  Dice dice(seed, -1);
  std::vector<Tensor> tensors{parse_tensor("float32[4]"), parse_tensor("float32[2,1,2,1,2,3]")};
  while (tensors.size() < count) {
    tensors.push_back(generate_tensor(dice));
    tensors.back().name = text("generated-{}", tensors.size());
  }
  return tensors;
}

Generator::Generator(const Abilities& target, const std::vector<Tensor>& tensors,
                     std::uint64_t seed)
    : target_(target), seed_(seed) {
  if (has_checks(target)) {
    for (int entry = 0; entry < std::ssize(target.importers); ++entry) {
      Start& start = starts_.emplace_back(Role::consumer, entry, &target.importers[entry], nullptr);
      for (Arguments& arguments : generate_arguments(*start.importer, seed))
        start.inputs.push_back({.arguments = std::make_shared<Arguments>(std::move(arguments))});
    }
    return;
  }
  add_starts(Role::consumer, tensors);
  if (contains(target.verbs, Verb::make)) add_starts(Role::producer, tensors);
  if (starts_.empty())
    throw CannotCheck("none of its paths takes the tensors; remove --tensor, or add --make");
}

void Generator::add_starts(Role role, const std::vector<Tensor>& tensors) {
  const auto plainest = std::make_shared<Lifecycle>(
      role == Role::consumer ? parse_steps({"t = import"})
                             : parse_steps({"t = make", "v = view t", "e = export v"}));
  const auto reimporting =
      std::make_shared<Lifecycle>(parse_steps({"t = make", "u = reimport t", "e = export u"}));
  for (int entry = 0; entry < std::ssize(entries_in_role(target_, role)); ++entry) {
    std::optional<Case> pattern = case_on(target_, entry, plainest);
    if (!pattern) continue;
    if (role == Role::producer) pattern = case_on(target_, entry, reimporting).value_or(*pattern);
    Start start{role, entry,
                pattern->importer == no_entry ? nullptr : &target_.importers[pattern->importer],
                pattern->exporter == no_entry ? nullptr : &target_.exporters[pattern->exporter]};
    for (const Tensor& tensor : tensors) {
      if (role == Role::consumer ? is_offered(*start.importer, tensor) : is_makeable(tensor))
        start.inputs.push_back({.tensor = &tensor});
    }
    if (role == Role::producer && target_.makes_own_choice)
      start.inputs = {{.tensor = &made_tensor()}};
    if (!start.inputs.empty()) starts_.push_back(std::move(start));
  }
}

Task Generator::task_of(const Start& start, const Strings& steps, const Case& input,
                        bool looped) const {
  const auto lifecycle = std::make_shared<Lifecycle>(parse_steps(steps));
  lifecycle->name = "generated";
  std::optional<Case> subject = case_on(target_, start.entry, lifecycle);
  if (!subject) subject = case_on(target_, 0, lifecycle);
  if (!subject) throw CannotCheck(text("no path runs the generated steps {}", join(steps, "; ")));
  subject->tensor = input.tensor;
  subject->arguments = input.arguments;
  Task task = task_for(*subject);
  // Threads race only in a loop.
  if (!looped && !has_manner(*lifecycle, Manner::on_threads)) task.loop = LoopLength::none;
  // A library's scan takes longer than a round of its cases.
  if (!subject->entry().opaque) task.snapshot = Snapshot::none;
  return task;
}

Task Generator::generate(std::int64_t number) const {
  Dice dice(seed_, number);
  const Start& start = starts_[dice.below(starts_.size())];
  const Case& input = dice.pick(start.inputs);
  // A loop costs as much as a dozen cases.
  const bool looped = dice.one_in(12);
  if (has_checks(target_)) return task_of(start, generate_calls(target_, dice), input, looped);
  return task_of(start,
                 StepWriter(target_, start.role, start.importer, start.exporter, dice).write(),
                 input, looped);
}

void Generator::sweep_allocations(
    const std::function<void(std::vector<Task>, int, const SweepObserver&)>& run_alone) const {
  constexpr int limit = 500;
  std::vector<std::size_t> open(failing_at(1).size());
  std::iota(open.begin(), open.end(), 0);
  for (int allocation = 1; !open.empty() && allocation < limit; ++allocation) {
    const std::vector<Task> all = failing_at(allocation);
    const std::vector<std::size_t> places = std::exchange(open, {});
    std::vector<Task> tasks;
    tasks.reserve(places.size());
    for (const std::size_t place : places) tasks.push_back(all[place]);
    // Alone, since what earlier cases have cached changes which allocation is which.
    run_alone(std::move(tasks), allocation, [&](std::size_t index, const Observation& observation) {
      if (observation.has(EventKind::allocation_failed)) open.push_back(places[index]);
    });
    std::ranges::sort(open);
  }
}

std::vector<Task> Generator::failing_at(int allocation) const {
  std::vector<Task> tasks;
  const std::string failure = text(" fail-{}", allocation);
  for (const Start& start : starts_) {
    const std::string first = start.role == Role::consumer ? "t = import" : "t = make";
    // A first call may set things up, which is not what is tried here.
    std::vector<Strings> lifecycles;
    if (has_checks(target_)) {
      lifecycles.push_back(
          {first, "r = call t", "drop t", "drop r", "u = import", "s = call u" + failure});
    } else if (start.role == Role::consumer) {
      lifecycles.push_back({first, "drop t", "u = import" + failure});
    }
    if (start.exporter && !(start.role == Role::consumer && start.importer->opaque)) {
      lifecycles.push_back({first, "e = export t", "drop e", "f = export t" + failure});
    }
    for (const Strings& steps : lifecycles) {
      // The second has more axes than libraries keep inline.
      for (std::size_t i = 0; i < std::min<std::size_t>(start.inputs.size(), 2); ++i) {
        tasks.push_back(task_of(start, steps, start.inputs[i], true));
      }
    }
  }
  return tasks;
}

}  // namespace lifetime
