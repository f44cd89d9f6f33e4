#pragma once

#include "reports/baseline/baseline.hpp"

// The baseline of `pytest --lifetimes`. An entry accepts one finding in the tests that it lists.

namespace lifetime {

class SuiteGate {
 public:
  explicit SuiteGate(const Baseline& baseline);

  bool accepts(const CaseResult& test, const Violation& violation) const;

  /// Marks the known findings, and adds the complaints.
  void judge(Run& run) const;

 private:
  struct Objection {
    ComplaintKind kind;
    std::string words;
  };

  /// Null if none speaks of it.
  const AcceptedFinding* entry_for(const CaseResult& test, const Violation& violation) const;
  static std::optional<Objection> further_allocator(const AcceptedFinding& entry,
                                                    const Violation& violation);
  static std::optional<Objection> objection_of(const AcceptedFinding& entry, const CaseResult& test,
                                               const Violation& violation);

  const Baseline* baseline_;
  std::map<FindingKey, const AcceptedFinding*> by_key_;
  /// Schema 2 has an entry for each test, whose id stands for the function.
  std::multimap<std::string, const AcceptedFinding*> by_test_;
};

/// The entries of which the run has checked every test, and found nothing.
std::vector<const AcceptedFinding*> stale_suite_entries(const Baseline& baseline, const Run& run);

/// Changes only what concerns the tests that were checked. Returns the entries that were stale.
std::vector<AcceptedFinding> update_suite_baseline(Baseline& baseline, const Run& run);

}  // namespace lifetime
