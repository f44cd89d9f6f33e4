#include "harness/judge/suite.hpp"

#include <map>
#include <set>

#include "harness/judge/sightings.hpp"

namespace lifetime {
namespace {

bool is_held(const Sighting& sighting) {
  return sighting.kind >= Sight::held_memory && sighting.kind <= Sight::held_threads;
}

/// Code may also be entered from a thread of its own, or by another extension, as a ufunc is.
std::string function_of(const Sighting& sighting) {
  if (!sighting.function.empty()) return sighting.function;
  if (sighting.kind >= Sight::signalled) return "the test";
  if (sighting.link != Link::call || sighting.stacks.empty() || sighting.stacks[0].frames.empty())
    return sighting.object.empty() ? "some call" : "some call with " + sighting.object;
  // "NAME (LIBRARY, LINE)" or "LIBRARY+OFFSET", of which an offset would not outlive a build.
  const std::string& outermost = sighting.stacks[0].frames.back();
  const std::size_t name_end = outermost.rfind(" (");
  return outermost.substr(0, name_end != std::string::npos ? name_end : outermost.find('.'));
}

/// A cache stops growing, and a ring has only what the last tests have put into it. What goes on
/// is held from most of the tests that call its function, the early and the late ones too.
class Holdings {
 public:
  explicit Holdings(const std::vector<TestObservation>& tests) {
    for (std::size_t place = 0; const TestObservation& test : tests) {
      if (test.is_native) callers_[{test.process, ""}].push_back(place);
      for (const std::string& call : test.calls) callers_[{test.process, call}].push_back(place);
      for (const Sighting& sighting : test.sightings) {
        if (is_held(sighting)) holders_[key_of(test, sighting)].push_back(place);
      }
      ++place;
    }
  }

  bool goes_on(const TestObservation& test, const Sighting& sighting) {
    const std::vector<std::size_t>& holders = holders_[key_of(test, sighting)];
    const std::vector<std::size_t>& callers = callers_[{test.process, sighting.function}];
    return holders.size() >= many_tests && !callers.empty() &&
           2 * holders.size() > callers.size() && holders.front() <= callers[callers.size() / 4] &&
           holders.back() >= callers[callers.size() * 3 / 4];
  }

 private:
  using Key = std::tuple<std::int64_t, Sight, std::string, Strings>;

  static Key key_of(const TestObservation& test, const Sighting& sighting) {
    return {test.process, sighting.kind, sighting.function,
            sighting.stacks.empty() ? Strings{} : sighting.stacks[0].frames};
  }

  std::map<std::pair<std::int64_t, std::string>, std::vector<std::size_t>> callers_;
  std::map<Key, std::vector<std::size_t>> holders_;
};

CaseResult result_of(const TestObservation& test, Holdings& holdings) {
  CaseResult result{.target = suite_target,
                    .path = test.id.substr(0, test.id.find("::")),
                    .functions = test.calls,
                    .unchecked = test.unchecked,
                    .test = test.id};
  for (const Sighting& sighting : plainest_first(test.sightings)) {
    const auto is_its_proof = [&](const Sighting& other) {
      return other.provocation == Provocation::none && other.kind == sighting.kind &&
             other.function == sighting.function;
    };
    if (only_gives_a_line(sighting) && std::ranges::none_of(test.sightings, is_its_proof)) continue;
    if (!is_held(sighting) || holdings.goes_on(test, sighting))
      add_sighting(result.violations, sighting, function_of(sighting));
  }
  if (test.is_native) result.facts.push_back(Fact::accepted);
  if (!test.is_seen) result.facts.push_back(Fact::inconclusive);
  if (std::ranges::count(result.violations, Severity::error, &Violation::severity) > 0) {
    result.status = Status::failed;
  } else if (!test.is_seen || test.is_skipped) {
    result.status = Status::skipped;
    result.reason = {test.is_seen ? Why::test_is_skipped : Why::process_ended_first};
  }
  return result;
}

std::string untraced_trigger(Strings calls) {
  constexpr std::size_t most_named = 6;
  if (const std::size_t all = calls.size(); all > most_named) {
    calls.resize(most_named);
    calls.push_back(text("{} more", all - most_named));
  }
  return text("in a test that calls {}; no call was seen to do it",
              calls.empty() ? "the extension" : join(calls, ", "));
}

}  // namespace

std::vector<CaseResult> results_of(const std::vector<TestObservation>& tests) {
  Holdings holdings(tests);
  std::vector<CaseResult> results;
  results.reserve(tests.size());
  for (const TestObservation& test : tests) results.push_back(result_of(test, holdings));
  return results;
}

std::vector<Finding> findings_of_tests(const std::vector<CaseResult>& results) {
  std::vector<Finding> findings;
  std::map<FindingKey, std::size_t> places;
  for (const CaseResult& result : results) {
    for (const Violation& violation : result.violations) {
      const FindingKey key = key_of(result, violation);
      const auto [place, is_new] = places.try_emplace(key, findings.size());
      if (is_new) findings.push_back({.key = key});
      Finding& finding = findings[place->second];
      // What the real process has shown says more than what a twin has.
      const bool is_example = is_new || (finding.is_deep && !violation.is_deep);
      if (is_example) {
        for (Stack& stack : finding.stacks) {
          if (stack.when.empty() && finding.trigger != call_trigger) stack.when = finding.trigger;
        }
        finding.trigger = !violation.when.empty() ? violation.when
                          : violation.is_untraced ? untraced_trigger(result.functions)
                                                  : call_trigger;
        finding.example = result.id();
        finding.detail = violation.detail;
        finding.is_deep = violation.is_deep;
      }
      if (finding.script.empty()) finding.script = violation.script;
      finding.cases.push_back(result.id());
      add_twins_stacks(finding.stacks, violation.stacks, is_example ? "" : violation.when);
    }
  }
  std::ranges::stable_sort(findings, {}, [](const Finding& one) { return one.key.severity; });
  return findings;
}

}  // namespace lifetime
