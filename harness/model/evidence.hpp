#pragma once

#include "harness/model/abilities.hpp"
#include "harness/model/result.hpp"

namespace lifetime {

/// A step that calls a function of the target.
struct Use {
  int step = no_step;
  std::string function;
  /// The exporter that a `read` step used, to look at a holder.
  int look = no_entry;
  /// The library documents the call as unsafe.
  bool hazard = false;
  /// The second half of a re-import.
  bool takes_an_export = false;
};

/// What one run of one case showed.
struct Trial {
  /// It has all that was broken, symptoms too, each as grave as its clause and with the last of its
  /// suspects for a function.
  CaseResult result;
  std::vector<Use> uses;
  Legality input = Legality::legal;
  /// The most blobs that its loop had out.
  std::int64_t most_kept = 0;
  /// Its loop lent at every turn, and the number of blobs that were kept stopped rising.
  bool blobs_level_off = false;
  /// The same for the heap.
  bool heap_levels_off = false;
  /// Memory rose, but so did the number of blobs that were kept.
  bool growth_is_masked = false;
  /// Memory rose, and did so too while nothing was exchanged.
  bool grew_when_idle = false;
};

/// What experiments said of one rule that a case broke. With neither a function nor an excuse,
/// none of them broke it, and the last suspect is to blame.
struct Blame {
  Rule rule = Rule::crash;
  std::string function;
  Reason excuse;
};

struct Rerun {
  /// The rule for which it ran alone in a fresh process. Without one it ran beside other cases,
  /// once the target's caches were full.
  std::optional<Rule> confirms;
  Trial trial;
};

/// Every run of one case. The inquiry only adds to it.
struct CaseEvidence {
  Trial first;
  std::vector<Blame> blames;
  std::vector<Rerun> reruns;
  /// What only a deep run has shown. It is proved, and needs no further run.
  std::vector<Violation> deep;
  /// `first.result` comes from a saved report, and has been decided already.
  bool is_decided = false;

  bool grew_when_idle() const { return !reruns.empty() && reruns.back().trial.grew_when_idle; }
};

}  // namespace lifetime
