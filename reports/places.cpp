#include "reports/places.hpp"

#include <map>

#include "reports/finding_groups.hpp"

namespace lifetime {
namespace {

/// "f (x.so, x.c:3)" or "f (x.so)" or "x.so+0x10", before any ", called by".
std::string innermost_in(const std::string& location) {
  return location.substr(0, location.find(", called by "));
}

bool has_no_symbol(const std::string& frame) { return !frame.empty() && !frame.ends_with(')'); }

/// Without what compilers add to a function's name, and the interpreter to a library's.
std::string shortened(std::string frame) {
  for (const auto& [start, end] : {std::pair(".isra.", " ("),
                                   {".part.", " ("},
                                   {".constprop.", " ("},
                                   {".lto_priv.", " ("},
                                   {".cpython-", ".so"}}) {
    const std::size_t first = frame.find(start);
    if (const std::size_t last = frame.find(end, first); last != std::string::npos)
      frame.erase(first, last - first);
  }
  return frame;
}

std::string location_text(const Stack& stack) {
  const std::string first = innermost_in(stack.location);
  if (!has_no_symbol(first) || stack.call.empty()) return shortened(stack.location);
  return text("{} ({}){}", stack.call, shortened(first), stack.location.substr(first.size()));
}

std::string label_of(const Stack& stack) {
  static const std::map<std::string, std::string> labels{
      {allocation_title, "made at"}, {"freed again", "again at"}, {"freed", "freed at"},
      {function_title, "defined"},   {"crash", "where"},          {"read", "read at"},
      {"written", "write at"},       {"taken", "taken at"},       {"dropped", "drop at"},
      {"borrowed", "got at"},        {failure_title, "fails at"}};
  return labels.contains(stack.title) ? labels.at(stack.title) : "";
}

bool is_in_the_product(const std::string& source) {
  return source.find("/lib/lifetime-check/") != std::string::npos;
}

void add_other_twins(std::vector<LabelledLine>& lines, const Finding& finding) {
  constexpr std::size_t most_others = 12;
  Strings others;
  for (const Stack* last = nullptr; const Stack& stack : finding.stacks) {
    if (stack.when.empty()) continue;
    if (stack.title == failure_title && last && last->title != failure_title) {
      others.back() += " in " + shortened(stack.location);
    } else {
      others.push_back(text("{}, when {}",
                            stack.location.empty() ? stack.title : shortened(stack.location),
                            stack.when));
    }
    last = &stack;
  }
  if (const std::size_t all = others.size(); all > most_others) {
    others.resize(most_others);
    others.push_back(text("{} more, which the JSON report has", all - most_others));
  }
  for (std::string& other : others) lines.push_back({"also at", std::move(other)});
}

}  // namespace

std::vector<LabelledLine> place_lines(const Run& run, const Finding& finding) {
  std::vector<LabelledLine> lines;
  if (!finding.held_by.empty()) lines.push_back({"held by", finding.held_by});
  bool has_place = false;
  for (const Stack& stack : finding.stacks) {
    if (stack.location.empty() || !stack.when.empty() || is_in_the_product(stack.source)) continue;
    if (const std::string label = label_of(stack); !label.empty()) {
      lines.push_back({label, location_text(stack)});
    } else if (!has_place) {
      lines.push_back({"where", text("{} ({})", location_text(stack), stack.title)});
    } else {
      continue;
    }
    has_place = true;
    if (!stack.text.empty() && stack.title != function_title)
      lines.push_back({code_label, stack.text});
  }
  if (const std::string source = source_of(run, {.key = finding.key});
      !has_place && !source.empty() && !is_in_the_product(source))
    lines.push_back({"where", split(source, '/').back()});
  add_other_twins(lines, finding);
  return lines;
}

Strings telling_frames(const Stack& stack) {
  Strings frames = stack.frames;
  std::erase_if(frames, [](const std::string& frame) {
    const std::string_view library =
        std::string_view(frame).substr(has_no_symbol(frame) ? 0 : frame.rfind('(') + 1);
    return library.starts_with("python3") || library.starts_with("libpython3");
  });
  const auto is_in_place = [&](const std::string& frame) {
    return stack.location.find(frame) != std::string::npos;
  };
  if (!label_of(stack).empty() && std::ranges::all_of(frames, is_in_place)) return {};
  std::ranges::transform(frames, frames.begin(), shortened);
  return frames;
}

std::string advice_on_lines(const Run& run) {
  Strings libraries;
  for (const Finding& finding : run.findings) {
    if (finding.known || finding.stacks.empty()) continue;
    const std::string first = innermost_in(finding.stacks.front().location);
    if (has_no_symbol(first)) {
      add_once(libraries, first.substr(0, first.rfind('+')));
    } else if (const std::size_t open = first.rfind('(');
               open != std::string::npos && first.find(':', open) == std::string::npos) {
      add_once(libraries, first.substr(open + 1, first.size() - open - 2));
    }
  }
  if (libraries.empty()) return "";
  return text(
      "for source lines, build {}{} with -g; if you strip it, keep its debug file beside it",
      libraries.front(), libraries.size() > 1 ? text(" and {} more", libraries.size() - 1) : "");
}

}  // namespace lifetime
