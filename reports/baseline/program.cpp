#include "reports/baseline/program.hpp"

namespace lifetime {

void apply_program_baseline(const Baseline& baseline, Run& run) {
  for (Finding& finding : run.findings) {
    const auto entry = std::ranges::find(baseline.findings, finding.key, &AcceptedFinding::key);
    if (entry == baseline.findings.end()) continue;
    finding.known = true;
    finding.reason = entry->notes.reason;
    finding.link = entry->notes.link;
  }
}

std::vector<AcceptedFinding> update_program_baseline(Baseline& baseline, const Run& run) {
  std::vector<AcceptedFinding> removed;
  const TargetSummary& target = run.targets.front();
  std::erase_if(baseline.findings, [&](const AcceptedFinding& entry) {
    if (entry.key.target != target.name || !target.blind_spots.empty() ||
        std::ranges::count(run.findings, entry.key, &Finding::key) > 0)
      return false;
    removed.push_back(entry);
    return true;
  });
  for (const Finding& finding : run.findings) {
    if (std::ranges::count(baseline.findings, finding.key, &AcceptedFinding::key) == 0)
      baseline.findings.push_back({finding.key});
  }
  return removed;
}

}  // namespace lifetime
