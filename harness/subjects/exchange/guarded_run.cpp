#include "harness/subjects/exchange/guarded_run.hpp"

#include "harness/meters/guard_pages.hpp"
#include "harness/meters/recorder.hpp"
#include "harness/meters/tool_link.hpp"
#include "harness/subjects/exchange/churn.hpp"

namespace lifetime {

GuardedRun::GuardedRun(const Script& script, int job, Sparing sparing)
    : script_(script),
      other_shape_(tensor_named(std::string(other_shape), script.tensor)),
      lenders_(job, script.lifecycle, script.tensor, Backing::guarded),
      interpreter_(script, lenders_),
      watched_(script.lifecycle.holders.size()) {
  if (script.calls_users_code())
    calls_ = std::make_unique<CallWatch>(script, interpreter_, job, sparing);
}

bool GuardedRun::run_steps() {
  const std::vector<Step>& steps = script_.lifecycle.steps;
  while (next_step_ < steps.size()) {
    const std::size_t index = next_step_++;
    run_step(index);
    if (steps[index].verb == Verb::exit) {
      prepare_exit();
      return true;
    }
  }
  return false;
}

void GuardedRun::run_step(std::size_t index) {
  const Step& step = script_.lifecycle.steps[index];
  mark_tool_log(lenders_.job(), static_cast<int>(index));
  if (calls_) return calls_->run_step(index);
  const bool has_subject = step.subject != no_holder && interpreter_.holders()[step.subject].live;
  if (has_subject && step.verb == Verb::drop) {
    Watched& watched = watched_[step.subject];
    watched.exported.reset();
    watched.data.reset();
    if (watched.owner) watched.owner->before_drop();
  }
  if (has_subject && step.verb == Verb::mutate)
    forget_tensors_like(interpreter_.holders()[step.subject].tensor);
  // An export can dangle from the start, and its memory must not be reused before it is watched.
  std::optional<Quarantine> quarantine;
  const Export* subject =
      has_subject ? interpreter_.holders()[step.subject].exported.get() : nullptr;
  const bool reads_on = step.verb == Verb::read && subject && subject->is_pending();
  if (step.verb == Verb::export_tensor || reads_on) quarantine.emplace();
  interpreter_.run(index);
  if (reads_on) {
    watch_export(step.subject);
    quarantine.reset();
  }
  mutated_ = mutated_ || step.verb == Verb::mutate;
  if (has_subject && step.verb == Verb::read) read(step.subject);
  if (has_subject && step.verb == Verb::mutate) start_watching_data(step.subject);
  if (step.result != no_holder && interpreter_.holders()[step.result].live) start_watching(step);
  inspect_holders();
}

/// A library may refuse to change a tensor that the harness refers to, even weakly. Several holders
/// may be that one object.
void GuardedRun::forget_tensors_like(Handle changed) {
  for (std::size_t holder = 0; holder < watched_.size(); ++holder) {
    const Held& held = interpreter_.holders()[holder];
    if (held.live && !held.exported && held.tensor == changed) watched_[holder] = {};
  }
}

void GuardedRun::start_watching(const Step& step) {
  const Held& held = interpreter_.holders()[step.result];
  if (held.exported) {
    start_watching_export(step);
  } else {
    watched_[step.result].owner = script_.host.watch(held.tensor, step.verb == Verb::make);
    if (step.subject != no_holder) start_watching_data(step.result);
  }
}

void GuardedRun::start_watching_data(int holder) {
  // An adapter may give the address of a temporary copy.
  const Quarantine quarantine;
  const void* address = script_.host.address(interpreter_.holders()[holder].tensor);
  if (!address || element_count(tensor_of(holder).shape) == 0 || guarded_blob_at(address)) return;
  auto watch = std::make_unique<FreeWatch>(address, "data");
  if (!watch->was_freed()) watched_[holder].data = std::move(watch);
}

const ExportWatch* GuardedRun::watch_export(int holder) {
  const Export& exported = *interpreter_.holders()[holder].exported;
  const std::optional<Layout> layout = exported.first_layout();
  if (!layout) note_unchecked(Why::layout_unreadable);
  watched_[holder].exported = layout ? std::make_unique<ExportWatch>(exported, *layout) : nullptr;
  return watched_[holder].exported.get();
}

void GuardedRun::start_watching_export(const Step& step) {
  const ExportWatch* watch = watch_export(step.result);
  // What dangles may say anything.
  if (!watch || watch->change(name_of(step.result))) return;
  const Layout& layout = watch->layout();
  const auto is_negative = [](std::int64_t extent) { return extent < 0; };
  if (legality(tensor_of(step.result)) == Legality::legal &&
      std::ranges::any_of(layout.shape, is_negative))
    note_broken(Clause::size_negative, "shape", "extent");
  check_terms(layout, step.manner, sharing_of(step, layout));
}

Sharing GuardedRun::sharing_of(const Step& step, const Layout& layout) {
  if (!has_cpu_elements(layout)) return Sharing::unknown;
  const void* owner_data = script_.host.address(interpreter_.holders()[step.subject].tensor);
  const auto is_shared = [&](const Watched& other) {
    return other.exported && &other != &watched_[step.result] &&
           other.exported->layout().first_element == layout.first_element;
  };
  if (layout.first_element == owner_data || std::ranges::any_of(watched_, is_shared))
    return Sharing::shared;
  return owner_data ? Sharing::separate : Sharing::unknown;
}

void GuardedRun::inspect_holders() {
  for (int holder = 0; holder < std::ssize(watched_); ++holder) {
    const Held& held = interpreter_.holders()[holder];
    if (held.exported) {
      inspect_export(holder);
    } else if (held.live) {
      inspect_tensor(holder);
    } else if (watched_[holder].owner && !watched_[holder].owner->is_alive()) {
      watched_[holder].owner.reset();
    }
  }
}

void GuardedRun::inspect_tensor(int holder) {
  const void* address = script_.host.address(interpreter_.holders()[holder].tensor);
  locate(holder, address);
  std::unique_ptr<FreeWatch>& watch = watched_[holder].data;
  // A tensor may follow its storage to another place.
  if (watch && watch->address() != address) watch.reset();
  if (watch && watch->was_freed())
    abandon(holder, state(Clause::freed_under_tensor, name_of(holder)));
}

/// Dropping a holder that dangles could free its memory again.
void GuardedRun::abandon(int holder, const ViolationDetail& detail) {
  record(lenders_.job(), EventKind::clause_broken, detail);
  note({EventKind::abandoned});
  holder_dangled_ = true;
  watched_[holder] = {};
  interpreter_.holders()[holder] = {};
}

void GuardedRun::inspect_export(int holder) {
  std::unique_ptr<ExportWatch>& watch = watched_[holder].exported;
  if (!watch) return;
  const Export& exported = *interpreter_.holders()[holder].exported;
  const void* in_blob = exported.address_in_blob();
  if (exported.is_managed() && !watch->follow()) {
    note_unchecked(Why::export_refuses);
    return watch.reset();
  }
  if (has_cpu_elements(watch->layout()))
    locate(holder, in_blob ? in_blob : watch->layout().first_element);
  locate_parts(holder, watch->layout());
  if (const ViolationDetail change = watch->change(name_of(holder))) abandon(holder, change);
}

void GuardedRun::locate(int holder, const void* address) {
  // Empty and non-CPU holders may report any address.
  const Tensor& tensor = tensor_of(holder);
  if (!address || element_count(tensor.shape) == 0 || tensor.device != kDLCPU) return;
  const Blob* blob = guarded_blob_at(address);
  const bool is_ours = blob && lenders_.has_lent(*blob);
  if (is_ours && blob->releases > 0) blob->lender->mark_misused();
  note({EventKind::located, is_ours ? blob->number : no_blob, holder});
}

void GuardedRun::locate_parts(int holder, const Layout& layout) {
  for (const Part& part : layout.parts) {
    const Blob* blob = guarded_blob_at(part.address);
    // An empty buffer may point anywhere.
    if (!blob || part.contents == "" || !lenders_.has_lent(*blob) || blob->releases == 0) continue;
    blob->lender->mark_misused();
    note({EventKind::located, blob->number, holder});
  }
}

void GuardedRun::read(int holder) {
  const Held& held = interpreter_.holders()[holder];
  if (held.exported) {
    read_export(holder);
  } else if (const auto layout = script_.host.show(held.tensor, tensor_of(holder))) {
    compare(holder, *layout);
  } else {
    read_through_export(holder);
  }
}

void GuardedRun::read_through_export(int holder) {
  Handle tensor = interpreter_.holders()[holder].tensor;
  for (int index = 0; index < std::ssize(script_.host.exporters); ++index) {
    const auto& exporter = script_.host.exporters[index];
    if (exporter->entry.allocates) continue;
    note({.kind = EventKind::looked, .value = index, .text = exporter->entry.function});
    interpreter_.add_look(next_step_ - 1, *exporter);
    const Quarantine quarantine;
    const Exported look = exporter->export_tensor(tensor, tensor_of(holder), Manner::plain);
    // The step's last look takes the blame.
    if (look.refusal && look.refusal->why == Why::malformed_export) {
      holder_dangled_ = true;
      return;
    }
    if (look.refusal) continue;
    const std::optional<Layout> layout = look.value->layout();
    if (layout && has_cpu_elements(*layout)) locate(holder, layout->first_element);
    if (layout) locate_parts(holder, *layout);
    if (layout) compare(holder, *layout);
    look.value->release();
    if (layout) return;
  }
  note_unchecked(Why::no_export_to_read);
}

void GuardedRun::compare(int holder, const Layout& layout) {
  const Tensor& lent = tensor_of(holder);
  if (!is_lent(holder) || mutated_ || !is_readable(lent)) return;
  if (script_.lifecycle.holders[holder].has_other_values) return;
  if (!layout.shows_values) return note_unchecked(Why::values_not_shown);
  if (layout.read_only == false) note({EventKind::seen_writable, no_blob, holder});
  if (layout.dtype != lent.dtype || !layout.on_cpu) {
    note_unchecked(Why::values_converted);
    return;
  }

  if (element_count(layout.shape) != element_count(lent.shape)) {
    note_broken(Clause::shape_differs, name_of(holder), extents_text(layout.shape),
                extents_text(lent.shape));
  } else if (const auto values = sample_values(layout); values != lent_values(lent)) {
    note_broken(values ? Clause::values_differ : Clause::values_unreadable, name_of(holder));
  } else {
    note({EventKind::values_matched, no_blob, holder});
  }
}

void GuardedRun::read_export(int holder) {
  script_.host.settle();
  if (interpreter_.holders()[holder].exported->is_managed()) inspect_export(holder);
  const std::unique_ptr<ExportWatch>& watch = watched_[holder].exported;
  if (role_of(script_.lifecycle) == Role::producer) {
    const void* data =
        watch && has_cpu_elements(watch->layout()) ? watch->layout().first_element : nullptr;
    if (churn(script_, tensor_of(holder), other_shape_, data) && !watch->change(name_of(holder))) {
      abandon(holder, state(Clause::export_data_reused, name_of(holder)));
    }
  }
  if (watch && !script_.exporter->entry.allocates) compare(holder, watch->layout());
}

void GuardedRun::prepare_exit() {
  const auto later_steps = std::span(script_.lifecycle.steps).subspan(next_step_);
  for (int holder = 0; holder < std::ssize(watched_); ++holder) {
    const Held& held = interpreter_.holders()[holder];
    watched_[holder] = {};
    if (!held.live) continue;
    const bool dropped_later = std::ranges::count(later_steps, holder, &Step::subject) > 0;
    if (dropped_later && held.exported->is_self_contained()) continue;
    if (dropped_later) note_unchecked(Why::export_dies_with_host);
    interpreter_.leave_for_shutdown(holder);
  }
}

void GuardedRun::run_after_exit() {
  for (Held& held : interpreter_.holders()) {
    if (held.exported && !held.exported->is_self_contained()) held = {};
  }
  while (next_step_ < script_.lifecycle.steps.size()) interpreter_.run(next_step_++);
}

bool GuardedRun::awaits_something() {
  // An abandoned holder keeps all that it holds.
  if (has_abandoned()) return false;
  for (Watched& watched : watched_) {
    if (watched.owner && !watched.owner->is_alive()) watched.owner.reset();
  }
  return lenders_.outstanding() > 0 ||
         std::ranges::any_of(watched_, [](const Watched& watched) { return !!watched.owner; });
}

void GuardedRun::record_living_owners() {
  if (has_abandoned()) return;
  for (int holder = 0; holder < std::ssize(watched_); ++holder) {
    if (watched_[holder].owner) record(lenders_.job(), {EventKind::owner_alive, no_blob, holder});
  }
}

}  // namespace lifetime
