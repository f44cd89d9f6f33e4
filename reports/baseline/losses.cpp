#include "reports/baseline/losses.hpp"

#include <map>

namespace lifetime {
namespace {

using Gauge = std::int64_t Sample::*;

Gauge gauge_for(Rule rule) {
  if (rule == Rule::heap_growth || rule == Rule::owner_leak) return &Sample::heap_bytes;
  if (rule == Rule::rss_growth) return &Sample::virtual_bytes;
  return rule == Rule::missed_release ? &Sample::blobs_out : nullptr;
}

/// The least and the most that one window of the case's loop gained in each exchange. A baseline
/// records the most and a run is judged by the least, so noise never makes a loss look larger.
std::pair<double, double> rates_of(const CaseResult& result, Gauge gauge) {
  if (!gauge || !result.loop) return {};
  const std::vector<Sample>& samples = result.loop->samples;
  std::vector<double> rates;
  for (std::size_t i = 1; i < samples.size(); ++i) {
    const std::int64_t turns = samples[i].iterations - samples[i - 1].iterations;
    if (turns > 0)
      rates.push_back(static_cast<double>(samples[i].*gauge - samples[i - 1].*gauge) /
                      static_cast<double>(turns));
  }
  if (rates.size() < 2) return {};
  std::ranges::sort(rates);
  // One leap of a container's is no measure.
  return {rates.front(), std::max(rates[rates.size() - (rates.size() > 2 ? 2 : 1)], 0.0)};
}

bool is_accidental(const Finding& finding) {
  return finding.confirmation == Confirmation::bounded ||
         finding.confirmation == Confirmation::not_repeated;
}

std::string amount_text(Rule rule, double amount) {
  return rule == Rule::missed_release ? text("{:.3g} tensors", amount) : byte_size(amount);
}

}  // namespace

bool has_doubled(double before, double now, double blocks) {
  // Twice the bytes asked for are less than twice the block: malloc pads each by up to eight.
  return before > 0 && now >= 0.99 * (2 * before - std::min(8 * blocks, before / 4));
}

void record_losses(const TargetView& view, const Finding& finding, AcceptedFinding& entry) {
  if (view.is_whole()) entry.losses.clear();
  if (is_accidental(finding)) return;
  const CasePatterns::Cases failing = view.failing_cases(finding);
  std::multimap<std::pair<double, double>, const CaseResult*, std::greater<>> by_size;
  for (const CaseResult* result : failing) {
    const double amount = rates_of(*result, gauge_for(finding.key.rule)).second;
    const bool counts_blocks = finding.key.rule == Rule::heap_growth;
    if (amount > 0)
      by_size.emplace(
          std::pair(amount, counts_blocks ? rates_of(*result, &Sample::heap_blocks).second : 0),
          result);
  }
  for (auto next = by_size.begin(); next != by_size.end();) {
    RecordedLoss loss{next->first.first};
    CasePatterns::Cases members;
    for (; next != by_size.end() && next->first.first > 0.9 * loss.amount; ++next) {
      loss.blocks = std::max(loss.blocks, next->first.second);
      members.push_back(next->second);
    }
    CasePatterns::Cases smaller;
    for (auto other = next; other != by_size.end(); ++other) smaller.push_back(other->second);
    // A case is held to the largest figure that matches it, so larger ones need not be kept out.
    loss.cases = view.is_whole() ? CasePatterns::separating(members, smaller)
                                 : CasePatterns::exactly(members);
    const auto is_accepted = [&](const CaseResult* result) {
      return std::ranges::any_of(entry.losses, [&](const RecordedLoss& known) {
        return known.cases.matches(*result) && known.amount > 0.9 * loss.amount &&
               known.blocks > 0.9 * loss.blocks - 0.01;
      });
    };
    if (!std::ranges::all_of(members, is_accepted)) entry.losses.push_back(std::move(loss));
  }
}

std::optional<Enlargement> find_enlargement(const AcceptedFinding& entry,
                                            const CasePatterns::Cases& cases) {
  const Rule rule = entry.key.rule;
  for (const CaseResult* result : cases) {
    const auto is_for_it = [&](const RecordedLoss& loss) { return loss.cases.matches(*result); };
    const bool is_recorded = std::ranges::any_of(entry.losses, is_for_it);
    RecordedLoss allowed;
    for (const RecordedLoss& loss : entry.losses) {
      if (is_recorded && !is_for_it(loss)) continue;
      allowed.amount = std::max(allowed.amount, loss.amount);
      allowed.blocks = std::max(allowed.blocks, loss.blocks);
    }
    const double amount = rates_of(*result, gauge_for(rule)).first;
    const double blocks =
        rule == Rule::heap_growth ? rates_of(*result, &Sample::heap_blocks).first : 0;
    // A few turns of a rare fault can look like a high rate.
    const bool is_sure = result->loop && (result->loop->length > LoopLength::screen ||
                                          (rule == Rule::missed_release && amount > 0.99) ||
                                          blocks > 0.99 || rule == Rule::owner_leak);
    if (!is_sure) continue;
    if (has_doubled(allowed.amount, amount, blocks)) {
      return Enlargement{
          result, text("it has grown from {} to {} per exchange", amount_text(rule, allowed.amount),
                       amount_text(rule, amount))};
    }
    if (is_recorded && allowed.blocks > 0 &&
        blocks > std::max(allowed.blocks + 0.9, 1.1 * allowed.blocks)) {
      return Enlargement{result, text("it has grown from {:.3g} to {:.3g} blocks per exchange",
                                      allowed.blocks, blocks)};
    }
  }
  return std::nullopt;
}

std::string allocator_of(const Finding& finding) {
  const auto stack = std::ranges::find(finding.stacks, allocation_title, &Stack::title);
  if (stack == finding.stacks.end()) return "";
  // As in "f (x.so, x.c:3), called by g (y.py:4)".
  std::string functions;
  int depth = 0;
  for (const char letter : stack->location) {
    if (letter == '(' && depth++ == 0 && functions.ends_with(' ')) functions.pop_back();
    if (depth == 0) functions += letter;
    if (letter == ')' && depth > 0) --depth;
  }
  return functions.find("+0x") == std::string::npos ? functions : "";
}

bool passes_through(const Stack& stack, const std::string& allocator) {
  const std::string start = allocator.substr(0, allocator.find(", called by")) + " (";
  const auto named =
      std::ranges::find(stack.frames, stack.location.substr(0, stack.location.find(", called by")));
  // Such a frame has no line.
  return stack.frames.end() - named > 1 && named[1].starts_with(start) &&
         named[1].find(':', start.size()) == std::string::npos;
}

bool is_rare(const Finding& finding, const CasePatterns::Cases& failing) {
  const Rule rule = finding.key.rule;
  return std::ranges::none_of(failing, [&](const CaseResult* result) {
    if (is_growth(rule)) return rates_of(*result, &Sample::heap_blocks).first > 0.99;
    return std::ranges::any_of(result->violations, [&](const Violation& violation) {
      return violation.rule == rule && !violation.in_loop;
    });
  });
}

}  // namespace lifetime
