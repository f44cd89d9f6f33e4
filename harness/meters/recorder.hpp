#pragma once

#include "harness/model/rule.hpp"
#include "harness/wire/journal.hpp"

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

inline void note_unchecked(std::string_view why) {
  note({.kind = EventKind::unchecked, .text = why});
}

inline void note_broken_clause(Severity severity, std::string_view clause) {
  note({EventKind::clause_broken, no_blob, static_cast<int>(severity), clause});
}

/// Tells the runner that the worker is alive.
inline void beat() {
  auto& heartbeat = journal().progress().heartbeat;
  heartbeat.store(heartbeat.load(std::memory_order_relaxed) + 1, std::memory_order_relaxed);
}

}  // namespace lifetime
