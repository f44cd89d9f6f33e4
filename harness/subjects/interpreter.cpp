#include "harness/subjects/interpreter.hpp"

#include <pthread.h>

#include <thread>

#include "harness/meters/recorder.hpp"
#include "harness/meters/signal_stack.hpp"

namespace lifetime {
namespace {

bool forked_by_target = false;
bool asks_for_words = false;

}  // namespace

void end_forks_of_the_target() {
  pthread_atfork(nullptr, nullptr, [] {
    forked_by_target = true;
    // Its copies of the blobs are its own to release.
    journal().detach();
  });
}

Refusal malformed_export(const ViolationDetail& detail) {
  if (!is_looping()) record(journal().progress().job, EventKind::clause_broken, detail);
  note({EventKind::abandoned});
  return {.why = Why::malformed_export};
}

bool wants_refusal_words() { return asks_for_words || !is_looping(); }

Interpreter::Interpreter(const Script& script, Lenders& lenders)
    : script_(script),
      lenders_(lenders),
      holders_(script.lifecycle.holders.size()),
      refused_(script.lifecycle.steps.size()) {}

Interpreter Interpreter::for_another_thread() const {
  Interpreter other(script_, lenders_);
  other.among_threads_ = true;
  for (std::size_t i = 0; i < holders_.size(); ++i) {
    if (!holders_[i].exported) other.holders_[i] = {holders_[i].tensor, nullptr, holders_[i].live};
  }
  return other;
}

bool Interpreter::can_run(const Step& step) const {
  if (step.subject == no_holder) return true;
  const Held& subject = holders_[step.subject];
  return subject.live && (step.verb != Verb::call || script_.host.caller->can_call(subject.tensor));
}

void Interpreter::run(std::size_t step_index) {
  const Step& step = script_.lifecycle.steps[step_index];
  journal().progress().step.store(static_cast<int>(step_index), std::memory_order_relaxed);
  beat();
  note({EventKind::step_begun});
  if (!can_run(step)) {
    note({EventKind::step_skipped});
    if (!compares_) refused_[step_index] = true;
    return;
  }
  if (step.failing_allocation > 0) fail_allocation(step.failing_allocation);
  const std::optional<Refusal> refusal = perform(step);
  if (step.failing_allocation > 0) fail_allocation(0);
  if (forked_by_target) _exit(0);
  if (!refusal && step.result != no_holder && step.subject != no_holder) {
    holders_[step.result].borrowed = holders_[step.subject].borrowed;
  }
  if (refusal) take_refusal(step_index, *refusal);
}

void Interpreter::take_refusal(std::size_t step_index, const Refusal& refusal) {
  if (!is_looping()) record(lenders_.job(), EventKind::step_refused, refusal.reason());
  has_refused_ = true;
  met_malformed_export_ = met_malformed_export_ || refusal.why == Why::malformed_export;
  if (!compares_) refused_[step_index] = true;
  // Which allocation of a step is its Nth differs from turn to turn.
  if (refused_[step_index] || script_.lifecycle.steps[step_index].failing_allocation > 0) return;
  ++surprises_;
  if (asks_for_words) surprise_words_ = refusal.words;
}

std::string Interpreter::words_of_surprise(const Work& turn) {
  asks_for_words = true;
  turn();
  asks_for_words = false;
  return surprise_words_;
}

std::optional<Refusal> Interpreter::perform(const Step& step) {
  Host& host = script_.host;
  Handle subject = step.subject == no_holder ? nullptr : holders_[step.subject].tensor;
  switch (step.verb) {
    case Verb::import_blob: {
      Lender& lender = lenders_.of(step.result);
      return keep(step.result,
                  script_.is_check()
                      ? script_.importer->lend_arguments(lender, script_.variations_in(step.result))
                      : script_.importer->import_blob(lender, step.manner));
    }
    case Verb::make: return keep(step.result, host.make(lenders_.of(step.result).tensor()));
    case Verb::view: return keep(step.result, host.view(subject));
    case Verb::call: return keep(step.result, host.caller->call(subject));
    case Verb::share: return keep(step.result, host.caller->share(subject));
    case Verb::reimport:
      return keep(step.result, script_.importer->reimport(subject, lenders_.of(step.result)));
    case Verb::export_tensor: {
      Exported answer =
          script_.exporter->export_tensor(subject, lenders_.of(step.result).tensor(), step.manner);
      holders_[step.result] = {nullptr, std::move(answer.value), !answer.refusal};
      return std::move(answer.refusal);
    }
    case Verb::mutate:
    case Verb::operate: return host.call(call_index(step), subject);
    case Verb::drop: drop(holders_[step.subject], step.manner); break;
    case Verb::collect: host.settle(); break;
    case Verb::scope: host.enter_scope(); break;
    case Verb::leave: host.leave_scope(); break;
    case Verb::read:
      if (const auto& exported = holders_[step.subject].exported) return exported->read_on();
      if (compares_) look_again(step);
      break;
    case Verb::repeat:
    case Verb::end:
    case Verb::exit: break;
  }
  return std::nullopt;
}

std::optional<Refusal> Interpreter::keep(int holder, Answer<Handle> answer) {
  Held& held = holders_[holder];
  held.tensor = answer.value;
  held.live = !answer.refusal || answer.value;
  held.borrowed = std::move(answer.borrowed);
  return std::move(answer.refusal);
}

void Interpreter::drop(Held& held, Manner manner) {
  Host& host = script_.host;
  const auto let_go = [&] { held.exported ? held.exported->release() : host.drop(held.tensor); };
  const bool needs_host = !held.exported || !held.exported->is_self_contained();
  if (manner == Manner::on_thread) {
    host.unlocked([&] {
      std::thread([&] {
        const SignalStack stack;
        needs_host ? host.entered(let_go) : let_go();
      }).join();
    });
  } else if (manner == Manner::with_exception) {
    if (!host.keeps_exception(let_go)) note_broken(Clause::exception_lost);
  } else if (manner == Manner::in_cycle) {
    host.drop_in_cycle(held.tensor);
  } else if (manner == Manner::unclosed || manner == Manner::to_scope) {
    host.forget(held.tensor);
  } else if (among_threads_ && !needs_host) {
    host.unlocked(let_go);
  } else {
    let_go();
  }
  held = {};
}

void Interpreter::look_again(const Step& step) {
  for (const auto& [step_index, exporter] : looks_) {
    if (&script_.lifecycle.steps[step_index] != &step) continue;
    const Exported look = exporter->export_tensor(
        holders_[step.subject].tensor, lenders_.of(step.subject).tensor(), Manner::plain);
    if (look.refusal) continue;
    look.value->layout();
    look.value->release();
  }
}

void Interpreter::leave_for_shutdown(int holder) {
  script_.host.at_shutdown([this, holder] { drop(holders_[holder], Manner::plain); });
}

std::size_t Interpreter::call_index(const Step& step) const {
  const std::vector<Call>& calls = script_.host.abilities.calls;
  return std::ranges::find(calls, step.call, &Call::name) - calls.begin();
}

}  // namespace lifetime
