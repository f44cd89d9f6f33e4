#pragma once

#include <map>
#include <set>

#include "harness/judge/decide.hpp"
#include "harness/run/executor/symbols.hpp"
#include "harness/run/wire/suite_journal.hpp"
#include "tools/cli/scripts.hpp"

namespace lifetime {

/// Gathers the evidence of a suite from its journal, as that grows.
class SuiteReader {
 public:
  SuiteReader(int journal, Locator locate, std::string python)
      : journal_(journal), locate_(std::move(locate)), scripts_(std::move(python)) {}

  /// Reads what is new. Returns the tests that it has finished with, or says more of.
  std::vector<TestToken> read_on();

  /// A process that has died without a word was killed in the last test that it began.
  void note_silent_deaths();

  Evidence evidence_of(const std::vector<TestToken>& tokens) const;
  Evidence whole_evidence() const;
  bool is_interrupted() const { return is_interrupted_; }

 private:
  void name_places(std::vector<SuiteEntry>& entries);
  void take_in(SuiteEntry entry, std::set<std::size_t>& changed);
  Evidence evidence_with(std::vector<TestObservation> tests) const;

  int journal_;
  Locator locate_;
  ScriptTrials scripts_;
  std::int64_t offset_ = 0;
  std::map<std::string, Place> places_;
  std::vector<TestObservation> tests_;
  std::vector<TestToken> tokens_;
  std::map<TestToken, std::size_t> indices_;
  TargetSummary target_{.name = suite_target, .host = "python"};
  TwinTally twins_;
  bool is_interrupted_ = false;
};

}  // namespace lifetime
