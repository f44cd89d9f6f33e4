#include "reports/html.hpp"

#include <nlohmann/json.hpp>

#include <map>
#include <set>

#include "harness/model/escaping.hpp"
#include "reports/coverage.hpp"
#include "reports/markup.hpp"
#include "reports/phrases.hpp"
#include "reports/wording.hpp"
#include "scenarios/input_file.hpp"

namespace lifetime {
namespace {

using Json = nlohmann::json;

Json loop_data(const CaseResult& result) {
  Json samples = Json::array();
  for (const Sample& sample : result.loop.value_or(Loop{}).samples) {
    samples.push_back({sample.iterations, sample.resident_bytes, sample.heap_bytes});
  }
  return {{"case", result.id()}, {"samples", samples}};
}

Json curve_data(const Curve& curve) {
  return {{"name", curve.name},
          {"unit", curve.unit},
          {"milliseconds", curve.milliseconds},
          {"values", curve.values}};
}

/// For the table across versions.
Json finding_data(const Finding& finding) {
  Json data{{"key", text("{} {}", name_of(finding.key.severity), key_text(finding.key))},
            {"target", finding.key.target},
            {"cases", finding.cases.size()}};
  if (!finding.costs.empty()) data["bytes"] = byte_size(finding.costs.front().bytes_per_exchange);
  return data;
}

/// What a card shows while it is closed.
void add_glance(Json& data, const Run& run, const FindingGroup& group) {
  constexpr std::size_t most_tests = 100;
  std::vector<LabelledLine> places = place_lines(run, *group.lead);
  std::erase_if(places, [](const LabelledLine& line) { return line.label == "held by"; });
  if (!places.empty()) data["place"] = places[0].words;
  if (places.size() > 1 && places[1].label == code_label) data["code"] = places[1].words;
  if (!is_of_tests(*group.lead)) return;
  std::set<std::string> tests(group.lead->cases.begin(), group.lead->cases.end());
  for (const Finding* other : group.others) tests.insert(other->cases.begin(), other->cases.end());
  data["testCount"] = tests.size();
  data["tests"] = Strings(
      tests.begin(),
      std::next(tests.begin(), static_cast<std::ptrdiff_t>(std::min(tests.size(), most_tests))));
}

Json card_data(const Run& run, const FindingGroup& group) {
  const Finding& finding = *group.lead;
  Json data{{"rule", name_of(finding.key.rule)},
            {"tone", finding.known ? "known" : name_of(finding.key.severity)},
            {"headline", group.headline},
            {"output", split(trim(finding.output), '\n')}};
  for (const char* list : {"summary", "advice", "timeline", "stacks", "loops"})
    data[list] = Json::array();
  for (const auto& [label, words] : finding_summary(run, group))
    data["summary"].push_back(Strings{label, words});
  for (const auto& [label, words] : finding_advice(run, finding))
    data["advice"].push_back(Strings{label, words});
  for (const Moment& moment : steps_of(finding)) {
    data["timeline"].push_back({{"step", moment.step},
                                {"notes", lines_of(moment.notes)},
                                {"holders", moment.holders},
                                {"lent", moment.lent},
                                {"releases", moment.releases}});
  }
  for (const Stack& stack : finding.stacks) {
    if (const Strings frames = telling_frames(stack); !frames.empty() && stack.when.empty())
      data["stacks"].push_back({{"title", stack.title}, {"frames", frames}});
  }
  if (!finding.script.empty()) data["script"] = split(trim(finding.script), '\n');
  add_glance(data, run, group);
  if (finding.curve && finding.curve->values.size() > 1) data["curve"] = curve_data(*finding.curve);
  for (const Cost& cost : finding.costs) {
    const auto measured = std::ranges::find_if(run.cases, [&](const CaseResult& result) {
      return result.loop && result.id() == cost.case_id;
    });
    if (measured != run.cases.end()) data["loops"].push_back(loop_data(*measured));
  }
  return data;
}

Json target_data(const Run& run, const TargetSummary& target) {
  constexpr std::size_t most_loops = 200;
  const Coverage coverage = coverage_of(run, target);
  Json loops = Json::array();
  for (const bool soaks : {true, false}) {
    for (const CaseResult& result : run.cases) {
      if (result.target == target.name && result.loop && loops.size() < most_loops &&
          (result.loop->length == LoopLength::soak) == soaks) {
        loops.push_back(loop_data(result));
      }
    }
  }
  const std::int64_t peak = peak_resident_bytes(run, target.name);
  return {{"name", target.name},
          {"title", target_title(target)},
          {"host", target.host_version},
          {"refused", coverage.refused},
          {"copied", coverage.copied},
          {"unchecked", coverage.not_checked},
          {"inapplicable", coverage.not_applicable},
          {"peak", peak > 0 ? byte_size(static_cast<double>(peak)) : "not measured"},
          {"loops", loops}};
}

/// Six numbers a case, each an index into `words`: a page with 100,000 of them parses at once.
void add_cases(Json& data, const Run& run) {
  std::map<std::string, std::size_t> indices;
  Strings words;
  std::string numbers;
  for (const CaseResult& result : run.cases) {
    Strings broken;
    for (const Violation& violation : result.violations) broken.push_back(name_of(violation.rule));
    for (const std::string& word :
         {result.target, result.path, result.lifecycle, result.tensor + result.test,
          name_of(result.status), broken.empty() ? words_of(result.reason) : join(broken, ", ")}) {
      const auto [entry, is_new] = indices.try_emplace(word, words.size());
      if (is_new) words.push_back(word);
      numbers += text("{}{}", numbers.empty() ? "" : ",", entry->second);
    }
  }
  data["words"] = words;
  data["cases"] = numbers;
}

Json run_data(const SavedRun& saved) {
  const Run& run = saved.run;
  const Outcome outcome = outcome_of(run);
  Json data{{"title", run_title(saved)},
            {"verdict", outcome.verdict},
            {"passed", outcome.status == ExitStatus::passed},
            {"tally", text("{}; took {:.1f} s; lifetime-check {}", tally_text(tally_of(run), run),
                           run.seconds, run.tool_version)},
            {"obstacles", outcome.obstacles},
            {"accept", run.update_command}};
  for (const char* list : {"findings", "cards", "complaints", "targets", "processes"})
    data[list] = Json::array();
  for (const CaseResult& process : run.cases) {
    if (process.curves.empty()) continue;
    Json& own = data["processes"].emplace_back(Json{{"name", process.test}});
    for (const Curve& curve : process.curves) own["curves"].push_back(curve_data(curve));
  }
  data["noun"] = is_of_a_program(run) ? "process" : is_suite(run) ? "test" : "case";
  for (const Finding& finding : run.findings) data["findings"].push_back(finding_data(finding));
  for (const FindingGroup& group : groups_of(run)) data["cards"].push_back(card_data(run, group));
  data["lines"] = advice_on_lines(run);
  data["grouping"] = grouping_text(run, data["cards"].size());
  for (const Complaint& complaint : run.complaints) {
    data["complaints"].push_back({{"tone", name_of(complaint.severity)},
                                  {"kind", name_of(complaint.kind)},
                                  {"headline", complaint_text(complaint)},
                                  {"cases", complaint.cases}});
  }
  for (const TargetSummary& target : run.targets)
    data["targets"].push_back(target_data(run, target));
  add_cases(data, run);
  return data;
}

void make_printable(Json& json) {
  if (json.is_string()) json = printable(json.get_ref<const std::string&>());
  if (json.is_structured()) std::ranges::for_each(json, make_printable);
}

/// For readers without scripts, and for searching the file.
std::string plain_summary(const std::string& verdict, const Run& run) {
  Strings lines{verdict};
  for (const FindingGroup& group : groups_of(run)) {
    lines.push_back(text("\n{} {}\n{}", finding_label(*group.lead), printable(group.headline),
                         finding_paragraph(run, group)));
  }
  for (const Complaint& complaint : run.complaints)
    lines.push_back("\n" + complaint_paragraph(run, complaint));
  return escaped_markup(join(lines, "\n"));
}

/// Fills the page's {{NAME}} with the data, the summary, or the asset of that name.
void write_page(std::ostream& stream, Json data, const std::string& summary,
                const std::filesystem::path& assets) {
  constexpr std::size_t largest_asset = std::size_t{1} << 20;
  make_printable(data);
  const std::string page = read_input_file(assets / "page.html", largest_asset);
  std::string_view rest = page;
  for (std::size_t open = 0; (open = rest.find("{{")) != std::string_view::npos;) {
    const std::string_view name = rest.substr(open + 2, rest.find("}}") - open - 2);
    stream << rest.substr(0, open)
           << (name == "data"      ? join(split(data.dump(), '<'), "\\u003c")
               : name == "summary" ? summary
                                   : read_input_file(assets / name, largest_asset));
    rest.remove_prefix(open + name.size() + 4);
  }
  stream << rest;
}

Json page_data(std::span<const SavedRun> runs) {
  Json data;
  for (const SavedRun& saved : runs) data["runs"].push_back(run_data(saved));
  return data;
}

}  // namespace

void write_html(std::ostream& stream, std::span<const SavedRun> runs,
                const std::filesystem::path& assets) {
  const Run& last = runs.back().run;
  write_page(stream, page_data(runs), plain_summary(outcome_of(last).verdict, last), assets);
}

void write_html(std::ostream& stream, const Comparison& comparison,
                const std::filesystem::path& assets) {
  const auto list = [](const SavedRun& saved, std::vector<Finding> findings) {
    Json listed = Json::array();
    for (Finding& finding : findings) finding.known = false;
    for (const FindingGroup& group : groups_of(saved.run, findings))
      listed.push_back(card_data(saved.run, group));
    return listed;
  };
  Json data = page_data(comparison.runs);
  Json& own =
      data["comparison"] = {{"verdict", comparison.verdict},
                            {"passed", comparison.status == ExitStatus::passed},
                            {"obstacles", comparison.obstacles},
                            {"added", list(comparison.after(), comparison.added)},
                            {"fixed", list(comparison.before(), comparison.fixed)},
                            {"notCompared", list(comparison.before(), comparison.not_compared)},
                            {"changes", Json::array()}};
  for (const Difference& change : comparison.changes) {
    own["changes"].push_back(Strings{change.subject, change.measure, change.before, change.after});
  }
  write_page(stream, std::move(data), plain_summary(comparison.verdict, comparison.after().run),
             assets);
}

}  // namespace lifetime
