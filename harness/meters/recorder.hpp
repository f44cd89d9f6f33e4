#pragma once

#include "harness/model/rule.hpp"
#include "harness/run/wire/journal.hpp"

namespace lifetime {

Journal* map_journal();

/// This process's journal, mapped on first use. Inline, since every turn of a loop asks for it.
inline Journal& journal() {
  // Never destroyed: deleters run after static destructors too.
  static Journal* const mapped = map_journal();
  return *mapped;
}

/// Makes the calling thread the one that runs the steps.
void start_recording(bool with_stacks);

void record(int job, const Record& event) noexcept;

/// Adds the calling stack, if stacks are being recorded.
void record_with_stack(int job, Record event) noexcept;

inline bool is_looping() { return journal().progress().looping.load(std::memory_order_relaxed); }

/// Records for the running case, unless it is looping: a loop would say the same at every turn.
inline void note(const Record& event) noexcept {
  if (!is_looping()) record(journal().progress().job, event);
}

/// Records an event that carries a statement.
template <class Kind>
void record(int job, EventKind kind, const Statement<Kind>& statement, std::int64_t value = 0) {
  const std::string fields = packed(statement.fields);
  record(job, {.kind = kind,
               .value = value,
               .text = fields,
               .code = static_cast<std::uint8_t>(statement.kind)});
}

template <class... Fields>
void note_unchecked(Why why, const Fields&... fields) {
  if (!is_looping()) record(journal().progress().job, EventKind::unchecked, state(why, fields...));
}

template <class... Fields>
void note_broken(Clause clause, const Fields&... fields) {
  if (!is_looping())
    record(journal().progress().job, EventKind::clause_broken, state(clause, fields...));
}

/// Tells the runner that the worker is alive.
inline void beat() {
  auto& heartbeat = journal().progress().heartbeat;
  heartbeat.store(heartbeat.load(std::memory_order_relaxed) + 1, std::memory_order_relaxed);
}

}  // namespace lifetime
