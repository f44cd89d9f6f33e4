#include "reports/finding_groups.hpp"

#include <array>
#include <map>
#include <numeric>

#include "reports/explanation.hpp"
#include "reports/wording.hpp"

namespace lifetime {
namespace {

const FunctionNote* note_on(const Run& run, const Finding& finding) {
  const TargetSummary* target = find_named(run.targets, finding.key.target);
  return target ? find_named(target->functions, finding.key.function) : nullptr;
}

/// Findings that did the same deed have one cause if they share any of these.
std::vector<Strings> marks_of(const Finding& finding) {
  // Fewer frames are only a destructor's, which unlike faults have in common.
  constexpr std::size_t telling_frames = 8;
  std::vector<Strings> marks{{"function", finding.key.function}};
  // The judge has joined all that has one culprit or one holder.
  if (is_of_a_program(finding.key)) return {};
  // One function can crash in many ways.
  if (finding.key.rule == Rule::crash && !finding.stacks.empty())
    marks[0].push_back(finding.stacks[0].location);
  const Strings id = split(finding.example, '/');
  if (finding.is_deep && !finding.stacks.empty() && !finding.stacks[0].source.empty() &&
      finding.stacks[0].title != allocation_title && finding.stacks[0].title != function_title) {
    marks.push_back({"line", finding.stacks[0].source});
  } else if (is_of_tests(finding)) {
    // One line may be a wrapper of the allocator, so its caller has to be the same too.
    if (!finding.stacks.empty() && finding.stacks[0].frames.size() > 1) {
      const Strings& frames = finding.stacks[0].frames;
      const auto own = std::ranges::find(frames, finding.stacks[0].location);
      if (frames.end() - own > 1) marks.emplace_back(frames.begin(), own + 2);
    }
  } else if (!finding.stacks.empty()) {
    const Stack& stack = finding.stacks.front();
    if (stack.title != allocation_title && stack.frames.size() >= telling_frames)
      marks.emplace_back(stack.frames.begin(), stack.frames.begin() + telling_frames);
    // Where an object is made says little about who fails to let go of it.
    if (stack.title == allocation_title && finding.held_by.empty() && !stack.source.empty())
      marks.push_back({"source", stack.source});
  } else if (id.size() == 4 && !is_in_a_check(finding) && clause_of(finding.detail) &&
             finding.output.empty() && finding.key.rule != Rule::crash) {
    marks.push_back({"case", std::string(protocol_of(finding)), id[2], id[3]});
  }
  for (Strings& mark : marks) {
    const FindingKey& key = finding.key;
    mark.insert(mark.end(), {key.target, finding_label(finding), name_of(key.severity),
                             std::string(explanation_of(finding).deed)});
  }
  return marks;
}

/// For each finding, the first one with its cause.
std::vector<std::size_t> leads_of(std::span<const Finding> findings) {
  std::vector<std::size_t> leads(findings.size());
  std::iota(leads.begin(), leads.end(), 0);
  std::map<Strings, std::size_t> first_with;
  for (std::size_t i = 0; i < findings.size(); ++i) {
    for (Strings& mark : marks_of(findings[i])) {
      const std::size_t other = first_with.try_emplace(std::move(mark), i).first->second;
      const std::size_t kept = std::min(leads[i], leads[other]);
      const std::size_t joined = std::max(leads[i], leads[other]);
      if (kept != joined) std::ranges::replace(leads, joined, kept);
    }
  }
  return leads;
}

std::string headline_of(const Run& run, const FindingGroup& group) {
  const Finding& lead = *group.lead;
  Strings functions{function_text(run, lead)};
  for (const Finding* other : group.others) add_once(functions, function_text(run, *other));
  const std::int64_t more = std::ssize(functions) - 1;
  const std::string company = more == 1 ? functions[1] : counted(more, "other function");
  const TargetSummary* target = find_named(run.targets, lead.key.target);
  // A test's function has its module in its name.
  const std::string title =
      !is_of_cases(lead.key) ? "" : (target ? target_title(*target) : lead.key.target) + ": ";
  return text("{}{}{} {}", title, functions[0], more == 0 ? "" : text(", like {},", company),
              explanation_of(lead).deed);
}

/// Adds to headlines that are alike what tells them apart.
void make_distinct(std::vector<FindingGroup>& groups) {
  using Distinction = std::string (*)(const Finding&);
  constexpr std::array<Distinction, 3> distinctions{
      [](const Finding& lead) { return text(" ({})", lead.trigger); },
      [](const Finding& lead) { return text(", as {}", name_of(lead.key.role)); },
      [](const Finding& lead) {
        return text(" [{} {}]", name_of(lead.key.severity), key_text(lead.key));
      }};
  for (const Distinction distinction : distinctions) {
    std::map<std::string, int> uses;
    for (const FindingGroup& group : groups) ++uses[group.headline];
    for (FindingGroup& group : groups) {
      if (uses[group.headline] > 1) group.headline += distinction(*group.lead);
    }
  }
}

}  // namespace

std::string function_text(const Run& run, const Finding& finding) {
  const FunctionNote* note = note_on(run, finding);
  if (note && !note->written.empty()) return note->written;
  // A type that names no module is said to be of that one.
  constexpr std::string_view builtins = "builtins.";
  return finding.key.function.substr(finding.key.function.starts_with(builtins) ? builtins.size()
                                                                                : 0);
}

std::string source_of(const Run& run, const Finding& finding) {
  for (const Stack& stack : finding.stacks) {
    if (!stack.source.empty()) return stack.source;
  }
  const FunctionNote* note = note_on(run, finding);
  return note ? note->source : "";
}

FindingGroup group_of_one(const Run& run, const Finding& finding) {
  FindingGroup group{&finding};
  group.headline = headline_of(run, group);
  return group;
}

std::vector<FindingGroup> groups_of(const Run& run, std::span<const Finding> findings) {
  const std::vector<std::size_t> leads = leads_of(findings);
  std::vector<FindingGroup> groups(findings.size());
  for (std::size_t i = 0; i < findings.size(); ++i) {
    if (leads[i] == i) {
      groups[i].lead = &findings[i];
    } else {
      groups[leads[i]].others.push_back(&findings[i]);
    }
  }
  std::erase_if(groups, [](const FindingGroup& group) { return !group.lead; });
  for (FindingGroup& group : groups) group.headline = headline_of(run, group);
  make_distinct(groups);
  std::ranges::stable_sort(groups, {}, [](const FindingGroup& group) {
    return std::pair(group.lead->known, group.lead->key.severity);
  });
  return groups;
}

}  // namespace lifetime
