#include "reports/baseline/suite.hpp"

#include "reports/baseline/losses.hpp"
#include "reports/wording.hpp"

namespace lifetime {
namespace {

/// A parameter can make an id as long as it likes, and a line of the file has limits.
std::string stored_id(const std::string& id) {
  constexpr std::size_t longest = 300;
  if (id.size() <= longest) return id;
  std::size_t kept = longest - 20;
  while ((static_cast<unsigned char>(id[kept]) & 0xc0U) == 0x80) --kept;
  return text("{}~{:016x}", id.substr(0, kept), stable_hash(id));
}

std::string without_parameters(const std::string& id) {
  return stored_id(id.substr(0, id.find('[')));
}

bool is_of_schema_2(const AcceptedFinding& entry) {
  return entry.key.target == suite_target && entry.key.severity == Severity::error &&
         entry.tests.empty();
}

/// The functions that allocate what it loses, once for each line. Some have no name.
Strings allocators_in(const Violation& violation) {
  Strings names;
  for (const Stack& stack : violation.stacks) {
    if (stack.title == allocation_title) names.push_back(allocator_of({.stacks = {stack}}));
  }
  return names;
}

/// Its rule came from what grew, so the same lost object or mapping may have another one now.
bool may_be_renamed(const AcceptedFinding& entry, const CaseResult& test,
                    const Violation& violation) {
  if (std::ranges::count(test.violations, entry.key.rule, &Violation::rule) > 0) return false;
  const Rules leaks{Rule::heap_growth, Rule::owner_leak, Rule::uncollectable_cycle};
  const Rules outside_the_heap{Rule::rss_growth, Rule::handle_growth};
  const bool may_keep_a_handle = violation.detail.kind == Clause::mappings_lost ||
                                 (violation.rule == Rule::owner_leak && violation.bytes > 0);
  return (leaks.has(entry.key.rule) && leaks.has(violation.rule)) ||
         (outside_the_heap.has(entry.key.rule) && may_keep_a_handle);
}

/// It has one size for all that the test lost, and the place of the largest part.
bool is_within_old_entry(const AcceptedFinding& entry, const CaseResult& test,
                         const Violation& violation) {
  if (violation.rule != entry.key.rule || entry.bytes_per_exchange == 0) return true;
  std::int64_t bytes = 0;
  std::int64_t blocks = 0;
  for (const Violation& other : test.violations) {
    if (other.rule != violation.rule) continue;
    bytes += other.bytes;
    blocks += other.count;
  }
  const auto is_its_place = [&](const Stack& stack) {
    const std::string name = allocator_of({.stacks = {stack}});
    return name.empty() || entry.allocated_in.empty() || entry.allocated_in.starts_with(name) ||
           passes_through(stack, entry.allocated_in);
  };
  const auto now = static_cast<double>(bytes);
  return now <= entry.bytes_per_exchange ||
         (!has_doubled(entry.bytes_per_exchange, now, static_cast<double>(blocks)) &&
          std::ranges::all_of(violation.stacks, is_its_place));
}

/// What a run says of the tests that a baseline names.
class Attendance {
 public:
  explicit Attendance(const Run& run) : run_(run), target_(*find_named(run.targets, suite_target)) {
    const bool sees_all = std::ranges::all_of(target_.meters, &MeterState::on);
    for (const CaseResult& test : run.cases) {
      listed_.insert(stored_id(test.test));
      if (test.status != Status::skipped || contains(test.facts, Fact::inconclusive))
        present.insert(without_parameters(test.test));
      if (test.status != Status::skipped && sees_all) checked_.emplace(stored_id(test.test), &test);
    }
  }

  /// Null unless the run could have seen a fault of that test.
  const CaseResult* checked(const std::string& id) const {
    const auto found = checked_.find(stored_id(id));
    return found == checked_.end() ? nullptr : found->second;
  }

  bool is_in_scope(const std::string& id) const {
    return std::ranges::any_of(target_.scopes, [&](auto& scope) { return id.starts_with(scope); });
  }

  /// The run has checked it, or would have if it still existed.
  bool speaks_of(const std::string& id) const {
    return checked(id) || (is_in_scope(id) && !listed_.contains(stored_id(id)));
  }

  bool can_see(const AcceptedFinding& entry) const { return !entry.is_deep || target_.depth; }

  bool is_stale(const AcceptedFinding& entry) const {
    if (entry.key.target != suite_target || !can_see(entry)) return false;
    if (is_of_schema_2(entry)) {
      const CaseResult* test = checked(entry.key.function);
      return test ? test->status != Status::failed : speaks_of(entry.key.function);
    }
    if (std::ranges::count(run_.findings, entry.key, &Finding::key) > 0) return false;
    return entry.tests.empty() ? !target_.scopes.empty()
                               : std::ranges::all_of(entry.tests, [&](auto& accepted) {
                                   return speaks_of(accepted.first);
                                 });
  }

  Strings lost_among(Strings recorded) const {
    std::erase_if(recorded, [&](auto& id) { return present.contains(id) || !is_in_scope(id); });
    return recorded;
  }

  /// Without their parameters.
  std::set<std::string> present;

 private:
  const Run& run_;
  const TargetSummary& target_;
  std::set<std::string> listed_;
  std::map<std::string, const CaseResult*> checked_;
};

void add_notes(Notes& notes, const Notes& more) {
  for (const std::string& comment : more.comments) add_once(notes.comments, comment);
  for (const auto field : {&Notes::reason, &Notes::link}) {
    std::string& words = notes.*field;
    if (words.find(more.*field) == std::string::npos)
      words += (words.empty() ? "" : "; ") + more.*field;
  }
}

void record_violation(AcceptedFinding& entry, const CaseResult& test, const Violation& violation) {
  // What is held is a matter of the whole suite.
  if (violation.severity != Severity::error) return;
  const Strings allocators = allocators_in(violation);
  AcceptedLoss& loss = entry.tests[stored_id(test.test)];
  loss = {std::max(loss.count, violation.count), std::max(loss.bytes, violation.bytes),
          std::max<std::int64_t>(loss.lines, std::ssize(allocators))};
  Strings names = split(entry.allocated_in, ';');
  for (const std::string& name : allocators) add_once(names, name);
  std::erase(names, "");
  std::ranges::sort(names);
  entry.allocated_in = join(names, ";");
}

}  // namespace

SuiteGate::SuiteGate(const Baseline& baseline) : baseline_(&baseline) {
  for (const AcceptedFinding& entry : baseline.findings) {
    if (is_of_schema_2(entry)) {
      by_test_.emplace(entry.key.function, &entry);
    } else {
      by_key_.emplace(entry.key, &entry);
    }
  }
}

const AcceptedFinding* SuiteGate::entry_for(const CaseResult& test,
                                            const Violation& violation) const {
  for (auto [next, end] = by_test_.equal_range(test.test); next != end; ++next) {
    const AcceptedFinding& entry = *next->second;
    if (entry.key.rule == violation.rule || may_be_renamed(entry, test, violation)) return &entry;
  }
  const auto found = by_key_.find(key_of(test, violation));
  return found == by_key_.end() ? nullptr : found->second;
}

std::optional<SuiteGate::Objection> SuiteGate::further_allocator(const AcceptedFinding& entry,
                                                                 const Violation& violation) {
  const Strings known = split(entry.allocated_in, ';');
  for (const std::string& name : allocators_in(violation)) {
    if (!name.empty() && !entry.allocated_in.empty() && !contains(known, name))
      return Objection{ComplaintKind::moved, text("what it loses now also comes from {}", name)};
  }
  return std::nullopt;
}

std::optional<SuiteGate::Objection> SuiteGate::objection_of(const AcceptedFinding& entry,
                                                            const CaseResult& test,
                                                            const Violation& violation) {
  if (violation.severity != Severity::error) return std::nullopt;
  if (is_of_schema_2(entry)) {
    if (is_within_old_entry(entry, test, violation)) return std::nullopt;
    return Objection{ComplaintKind::grown, text("the test loses more than the {} that it did",
                                                byte_size(entry.bytes_per_exchange))};
  }
  const auto accepted = entry.tests.find(stored_id(test.test));
  // Which test's call gets the twins depends on their order.
  if (violation.is_deep) return further_allocator(entry, violation);
  if (accepted == entry.tests.end())
    return Objection{ComplaintKind::spread, "it has spread to tests that did not show it before"};
  const AcceptedLoss& before = accepted->second;
  if (before.bytes > 0 && violation.bytes >= 2 * before.bytes) {
    return Objection{ComplaintKind::grown, text("it has grown from {} to {}",
                                                byte_size(static_cast<double>(before.bytes)),
                                                byte_size(static_cast<double>(violation.bytes)))};
  }
  if (violation.rule != Rule::crash && before.count > 0 && violation.count >= 2 * before.count) {
    return Objection{ComplaintKind::grown, text("its number has grown from {} to {}",
                                                grouped(before.count), grouped(violation.count))};
  }
  const Strings allocators = allocators_in(violation);
  if (auto objection = further_allocator(entry, violation)) return objection;
  // Without names, one line is not told from the places into which it was inlined.
  if (std::ssize(allocators) > before.lines && !contains(allocators, ""))
    return Objection{ComplaintKind::moved, "what it loses comes from a further line"};
  return std::nullopt;
}

bool SuiteGate::accepts(const CaseResult& test, const Violation& violation) const {
  const AcceptedFinding* entry = entry_for(test, violation);
  return entry && !objection_of(*entry, test, violation);
}

void SuiteGate::judge(Run& run) const {
  constexpr std::size_t most_shown = 5;
  std::map<FindingKey, Finding*> findings;
  for (Finding& finding : run.findings) (findings[finding.key] = &finding)->known = true;
  std::map<std::pair<FindingKey, ComplaintKind>, Complaint> complaints;
  for (const CaseResult& test : run.cases) {
    for (const Violation& violation : test.violations) {
      Finding& finding = *findings.at(key_of(test, violation));
      const AcceptedFinding* entry = entry_for(test, violation);
      const auto objection = entry ? objection_of(*entry, test, violation) : std::nullopt;
      finding.known = finding.known && entry && !objection;
      if (entry && finding.reason.empty()) finding.reason = entry->notes.reason;
      if (entry && finding.link.empty()) finding.link = entry->notes.link;
      if (!objection) continue;
      const Complaint first{objection->kind, violation.severity, suite_target,
                            key_text(finding.key), objection->words};
      Strings& cases = complaints.try_emplace({finding.key, first.kind}, first).first->second.cases;
      if (cases.size() < most_shown) cases.push_back(test.id());
    }
  }
  for (auto& [key, complaint] : complaints) run.complaints.push_back(std::move(complaint));
  for (const AcceptedFinding* entry : stale_suite_entries(*baseline_, run)) {
    run.complaints.push_back({ComplaintKind::stale, Severity::warning, suite_target,
                              key_text(entry->key), "it no longer occurs"});
  }
  const auto record =
      std::ranges::find(baseline_->coverage, suite_target, &RecordedCoverage::target);
  if (record == baseline_->coverage.end()) return;
  if (Strings lost = Attendance(run).lost_among(record->added); !lost.empty()) {
    const std::string words =
        text("{} gone, renamed or skipped", counted(std::ssize(lost), "test"));
    lost.resize(std::min(lost.size(), most_shown));
    run.complaints.push_back(
        {ComplaintKind::lost_coverage, Severity::error, suite_target, "tests", words, lost});
  }
}

std::vector<const AcceptedFinding*> stale_suite_entries(const Baseline& baseline, const Run& run) {
  const Attendance attendance(run);
  std::vector<const AcceptedFinding*> stale;
  for (const AcceptedFinding& entry : baseline.findings) {
    if (attendance.is_stale(entry)) stale.push_back(&entry);
  }
  return stale;
}

std::vector<AcceptedFinding> update_suite_baseline(Baseline& baseline, const Run& run) {
  const Attendance attendance(run);
  std::vector<AcceptedFinding> stale;
  // What people wrote about a test in schema 2 goes to the findings that take its place.
  std::map<std::string, Notes> old_notes;
  std::vector<AcceptedFinding> kept;
  std::map<FindingKey, std::size_t> places;
  for (AcceptedFinding& entry : baseline.findings) {
    if (attendance.is_stale(entry)) {
      stale.push_back(std::move(entry));
    } else if (!attendance.can_see(entry)) {
      places[entry.key] = kept.size();
      kept.push_back(std::move(entry));
    } else if (is_of_schema_2(entry) && attendance.checked(entry.key.function)) {
      old_notes[entry.key.function] = entry.notes;
    } else {
      std::erase_if(entry.tests, [&](auto& test) { return attendance.speaks_of(test.first); });
      if (entry.key.target == suite_target && entry.tests.empty() &&
          std::ranges::count(run.findings, entry.key, &Finding::key) > 0)
        entry.allocated_in.clear();
      places[entry.key] = kept.size();
      kept.push_back(std::move(entry));
    }
  }
  for (const CaseResult& test : run.cases) {
    for (const Violation& violation : test.violations) {
      const auto [place, is_new] = places.try_emplace(key_of(test, violation), kept.size());
      if (is_new) kept.push_back({.key = place->first, .is_deep = true});
      AcceptedFinding& entry = kept[place->second];
      entry.is_deep = entry.is_deep && violation.is_deep;
      record_violation(entry, test, violation);
      if (const auto old = old_notes.find(test.test); old != old_notes.end())
        add_notes(entry.notes, old->second);
    }
  }
  baseline.findings = std::move(kept);

  auto record = std::ranges::find(baseline.coverage, suite_target, &RecordedCoverage::target);
  if (record == baseline.coverage.end())
    record = baseline.coverage.insert(record, {.target = suite_target, .revision = 1});
  std::set<std::string> tests = attendance.present;
  tests.insert(record->added.begin(), record->added.end());
  for (const std::string& id : attendance.lost_among(record->added)) tests.erase(id);
  record->added.assign(tests.begin(), tests.end());
  return stale;
}

}  // namespace lifetime
