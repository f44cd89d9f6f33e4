#pragma once

#include "harness/model/run.hpp"

// The JSON report's fields. Users keep these reports: a field may be added, as optional and
// with a new schema number, but never renamed or removed. docs/report.schema.json describes them.

namespace lifetime {

/// A sentence, and the id of the clause that it words.
template <class Field>
void breach_fields(Field& field, ViolationDetail& detail) {
  field("detail", detail);
  const ClauseInfo* known = clause_of(detail);
  std::string id(known ? known->id : "");
  field.optional("clause", id);
  if (!known && !id.empty()) detail.fields.push_back(id);
}

/// Lists a type's fields once, for both directions. `field(name, member)` is called for each.
template <class Field>
void fields(Field& field, Sample& sample) {
  field("iterations", sample.iterations);
  field("blobs_out", sample.blobs_out);
  field("heap_blocks", sample.heap_blocks);
  field("heap_bytes", sample.heap_bytes);
  field("resident_bytes", sample.resident_bytes);
  field("virtual_bytes", sample.virtual_bytes);
  field("counter", sample.counter);
  field("uncollected_counter", sample.uncollected_counter);
}

template <class Field>
void fields(Field& field, Loop& loop) {
  field("length", loop.length);
  field("samples", loop.samples);
}

template <class Field>
void fields(Field& field, Curve& curve) {
  field("name", curve.name);
  field("unit", curve.unit);
  field("milliseconds", curve.milliseconds);
  field("values", curve.values);
}

template <class Field>
void fields(Field& field, WatchedProgram& program) {
  field("command", program.command);
  field.optional("exit_status", program.exit_status);
  field.optional("signal", program.signal);
  field("lost_once", program.lost_once);
}

template <class Field>
void fields(Field& field, Stack& stack) {
  field("title", stack.title);
  field("frames", stack.frames);
  field.optional("location", stack.location);
  field.optional("source", stack.source);
  field.optional("when", stack.when);
  field.optional("text", stack.text);
  field.optional("call", stack.call);
}

template <class Field>
void fields(Field& field, Moment& moment) {
  field("step", moment.step);
  field("notes", moment.notes);
  field("holders", moment.holders);
  field("lent", moment.lent);
  field("releases", moment.releases);
}

template <class Field>
void fields(Field& field, Violation& violation) {
  field("rule", violation.rule);
  field("severity", violation.severity);
  field("function", violation.function);
  breach_fields(field, violation.detail);
  field("step", violation.step);
  field("confirmation", violation.confirmation);
  field.optional("odd_input", violation.odd_input);
  field.optional("in_loop", violation.in_loop);
  field.optional("stacks", violation.stacks);
  field.optional("output", violation.output);
  field.optional("held_by", violation.held_by);
  field.optional("count", violation.count);
  field.optional("bytes", violation.bytes);
  field.optional("untraced", violation.is_untraced);
  field.optional("deep", violation.is_deep);
  field.optional("when", violation.when);
}

template <class Field>
void fields(Field& field, CaseResult& result) {
  field.derived("id", [&] { return result.id(); });
  field("status", result.status);
  field("target", result.target);
  field("path", result.path);
  field("lifecycle", result.lifecycle);
  field("tensor", result.tensor);
  field("role", result.role);
  field("exchanges", result.exchanges);
  field.optional("reason", result.reason);
  field.optional("functions", result.functions);
  field.optional("facts", result.facts);
  field.optional("unchecked", result.unchecked);
  field.optional("violations", result.violations);
  field.optional("loop", result.loop);
  field.optional("timeline", result.timeline);
  field.optional("position", result.position);
  field.optional("test", result.test);
  field.optional("curves", result.curves);
}

template <class Field>
void fields(Field& field, Use& use) {
  field("step", use.step);
  field("function", use.function);
  field("look", use.look);
  field.optional("hazard", use.hazard);
  field.optional("takes_an_export", use.takes_an_export);
}

template <class Field>
void fields(Field& field, Trial& trial) {
  field("result", trial.result);
  field("uses", trial.uses);
  field("input", trial.input);
  field.optional("most_kept", trial.most_kept);
  field.optional("blobs_level_off", trial.blobs_level_off);
  field.optional("heap_levels_off", trial.heap_levels_off);
  field.optional("growth_is_masked", trial.growth_is_masked);
  field.optional("grew_when_idle", trial.grew_when_idle);
}

template <class Field>
void fields(Field& field, Blame& blame) {
  field("rule", blame.rule);
  field.optional("function", blame.function);
  field.optional("excuse", blame.excuse);
}

template <class Field>
void fields(Field& field, Rerun& rerun) {
  field.optional("confirms", rerun.confirms);
  field("trial", rerun.trial);
}

template <class Field>
void fields(Field& field, CaseEvidence& evidence) {
  field("first", evidence.first);
  field.optional("blames", evidence.blames);
  field.optional("reruns", evidence.reruns);
  field.optional("deep", evidence.deep);
}

template <class Field>
void fields(Field& field, Cost& cost) {
  field("case", cost.case_id);
  field("iterations", cost.iterations);
  field("blocks_per_exchange", cost.blocks_per_exchange);
  field("bytes_per_exchange", cost.bytes_per_exchange);
  field("counter_per_exchange", cost.counter_per_exchange);
  field("resident_growth", cost.resident_growth);
  field("virtual_growth", cost.virtual_growth);
}

template <class Field>
void fields(Field& field, Finding& finding) {
  field("rule", finding.key.rule);
  field("severity", finding.key.severity);
  field("target", finding.key.target);
  field("role", finding.key.role);
  field("function", finding.key.function);
  field("trigger", finding.trigger);
  field("case", finding.example);
  field.derived("cases", [&] { return finding.cases.size(); });
  field("passing", finding.passing);
  field("known", finding.known);
  field.optional("reason", finding.reason);
  field.optional("link", finding.link);
  field("confirmation", finding.confirmation);
  breach_fields(field, finding.detail);
  field("costs", finding.costs);
  field("timeline", finding.timeline);
  field("stacks", finding.stacks);
  field("output", finding.output);
  field.optional("held_by", finding.held_by);
  field.optional("deep", finding.is_deep);
  field.optional("script", finding.script);
  field.optional("curve", finding.curve);
  field.optional("per_second", finding.per_second);
  field("failing_cases", finding.cases);
}

template <class Field>
void fields(Field& field, MeterState& meter) {
  field("name", meter.name);
  field("on", meter.on);
  field.optional("reason", meter.reason);
  field.optional("inapplicable", meter.is_inapplicable);
}

template <class Field>
void fields(Field& field, PathSummary& path) {
  field("id", path.id);
  field("label", path.label);
  field("imports", path.imports);
  field("exports", path.exports);
}

template <class Field>
void fields(Field& field, PlannedLifecycle& lifecycle) {
  field("name", lifecycle.name);
  field("since", lifecycle.since);
  field("possible", lifecycle.possible);
  field.optional("needs_threads", lifecycle.needs_threads);
}

template <class Field>
void fields(Field& field, Complaint& complaint) {
  field("kind", complaint.kind);
  field("severity", complaint.severity);
  field("target", complaint.target);
  field("subject", complaint.subject);
  field("detail", complaint.detail);
  field("cases", complaint.cases);
}

template <class Field>
void fields(Field& field, Unmatched& unmatched) {
  field("pattern", unmatched.pattern);
  field("target", unmatched.target);
  field("nearest", unmatched.nearest);
}

template <class Field>
void fields(Field& field, Shard& shard) {
  field("index", shard.index);
  field("count", shard.count);
}

template <class Field>
void fields(Field& field, FunctionNote& note) {
  field("name", note.name);
  field.optional("written", note.written);
  field.optional("source", note.source);
}

template <class Field>
void fields(Field& field, Depth& depth) {
  field("twins", depth.twins);
  field("unfinished", depth.unfinished);
  field("aborts", depth.aborts);
  field("sites", depth.sites);
  field("failed_sites", depth.failed_sites);
  field("functions", depth.functions);
  field("uncalled", depth.uncalled);
}

template <class Field>
void fields(Field& field, TargetSummary& target) {
  field("name", target.name);
  field("version", target.version);
  field("host", target.host);
  field("host_version", target.host_version);
  field("replay_arguments", target.replay_arguments);
  field("paths", target.paths);
  field("meters", target.meters);
  field("lacks", target.lacks);
  field.optional("blind_spots", target.blind_spots);
  field.optional("error", target.error);
  field("lifecycles", target.lifecycles);
  field.optional("replaced_tensors", target.replaced_tensors);
  field("plan", target.plan);
  field.optional("selected", target.selected);
  field.optional("under", target.under);
  field.optional("functions", target.functions);
  field.optional("modules", target.modules);
  field.optional("scopes", target.scopes);
  field.optional("depth", target.depth);
  field.optional("program", target.program);
}

template <class Field>
void fields(Field& field, Scenario& scenario) {
  field("name", scenario.name);
  field("description", scenario.description);
  field("tags", scenario.tags);
  field("weight", scenario.weight);
  field("since", scenario.since);
  field.optional("file", scenario.file);
}

template <class Field>
void fields(Field& field, Tally& tally) {
  field("cases", tally.cases);
  field("passed", tally.passed);
  field("failed", tally.failed);
  field("refused", tally.refused);
  field("skipped", tally.skipped);
  field.added("not_checked", tally.not_checked);
  field("copied", tally.copied);
  field("exchanges", tally.exchanges);
}

template <class Field>
void fields(Field& field, Exploration& exploration) {
  field("seed", exploration.seed);
  field("sequence", exploration.sequence);
  field("others", exploration.tally);
  field("repeats", exploration.repeats);
  field("aborts", exploration.aborts);
}

/// All but the schema, the summary and the cases, which are written and read by themselves.
template <class Field>
void fields(Field& field, Run& run) {
  field("tool_version", run.tool_version);
  field("catalogue_revision", run.catalogue_revision);
  field("iterations", run.iterations);
  field("filters", run.filters);
  field("shard", run.shard);
  field.optional("exhaustive", run.exhaustive);
  field.optional("all_targets", run.all_targets);
  field.optional("unmatched", run.unmatched);
  field("strict", run.strict);
  field("interrupted", run.interrupted);
  field("seconds", run.seconds);
  field("findings", run.findings);
  field("complaints", run.complaints);
  field.optional("update_command", run.update_command);
  field.optional("exploration", run.exploration);
  field("targets", run.targets);
  field("tensors", run.tensors);
  field("lifecycles", run.lifecycles);
  field.optional("evidence", run.evidence);
}

}  // namespace lifetime
