#pragma once

#include "reports/finding_groups.hpp"
#include "reports/places.hpp"

// The phrases that every format shares. They are raw text: each format escapes them its own way.

namespace lifetime {

/// "torch 2.1.2"
std::string target_title(const TargetSummary& target);

/// "error[missed-release]", or "known[...]" for one that the baseline accepts.
std::string finding_label(const Finding& finding);

/// "missed-release in from_dlpack, as consumer"
std::string key_text(const FindingKey& key);

/// "error[lost-coverage]"
std::string complaint_label(const Complaint& complaint);
/// "torch: the heap meter: it is off, ..."
std::string complaint_text(const Complaint& complaint);

std::string replay_command(const Run& run, const Finding& finding);
/// `unit` is "exchange" or "call".
std::string cost_text(const Cost& cost, std::string_view unit = "exchange");

/// A line for each step, with the ledger in a column of its own.
Strings timeline_lines(const std::vector<Moment>& timeline, bool with_holders = false);

Strings output_lines(const Finding& finding);

/// A check's steps are in the words of a call, and left out where they say nothing.
std::vector<Moment> steps_of(const Finding& finding);

/// The lines that stand before a finding's steps: who, when, the smallest case, what was seen.
std::vector<LabelledLine> finding_summary(const Run& run, const FindingGroup& group);

/// Those that stand after them: the contract, the mend, and the commands to replay and accept it.
std::vector<LabelledLine> finding_advice(const Run& run, const Finding& finding);

/// The summary and the advice, a labelled line each, for formats without a layout.
std::string finding_paragraph(const Run& run, const FindingGroup& group);
std::string steps_paragraph(const Finding& finding);
std::string complaint_paragraph(const Run& run, const Complaint& complaint);

/// "the program exited with status 0"
std::string ending_text(const WatchedProgram& program);
std::string processes_text(std::int64_t count);

/// "2,310 cases: 2,000 passed, ..."
std::string tally_text(const Tally& tally, const Run& run);

/// "2 causes found, in 5 findings"; empty if there is none.
std::string grouping_text(const Run& run, std::size_t groups);

std::string exploration_text(const Exploration& exploration);

/// "1 error, 2 warnings, 3 known"
std::string findings_text(const Run& run);

/// What a deep run has covered, and what not.
Strings depth_lines(const Depth& depth, bool is_verbose);

/// The first few, and how many more there are.
std::string some_of(Strings names, bool is_verbose);

}  // namespace lifetime
