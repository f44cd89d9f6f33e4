#include "reports/annotations.hpp"

#include "reports/markup.hpp"
#include "reports/outcome.hpp"
#include "reports/source_place.hpp"
#include "reports/wording.hpp"

namespace lifetime {
namespace {

struct Annotation {
  bool is_error = true;
  std::string title;
  std::string message;
  std::optional<SourcePlace> place;
};

std::string property(std::string_view raw) {
  return percent_encoded(printable_lines(raw), [](unsigned char byte) {
    return byte == '\n' || byte == ':' || byte == ',';
  });
}

void write(std::ostream& stream, const Annotation& annotation) {
  const std::optional<SourcePlace>& place = annotation.place;
  stream << text("::{} {}title={}::{}\n", annotation.is_error ? "error" : "warning",
                 place && place->is_in_checkout()
                     ? text("file={},line={},", property(place->file), place->line)
                     : "",
                 property(annotation.title),
                 percent_encoded(printable_lines(annotation.message),
                                 [](unsigned char byte) { return byte == '\n'; }));
}

/// What was not checked comes first, since it could hide any number of findings.
std::vector<Annotation> annotations_of(const Run& run) {
  std::vector<Annotation> all;
  const Outcome outcome = outcome_of(run);
  if (outcome.status == ExitStatus::interrupted)
    all.push_back({true, "lifetime-check", outcome.verdict});
  for (const std::string& obstacle : outcome.obstacles)
    all.push_back({true, "lifetime-check", obstacle});
  const auto add_complaints = [&](bool of_coverage) {
    for (const Complaint& complaint : run.complaints) {
      if ((complaint.kind == ComplaintKind::lost_coverage) != of_coverage) continue;
      all.push_back({fails(run, complaint),
                     text("{}: {}", name_of(complaint.kind), complaint.target),
                     complaint_paragraph(run, complaint)});
    }
  };
  add_complaints(true);
  for (const FindingGroup& group : groups_of(run)) {
    const Finding& lead = *group.lead;
    if (lead.known) continue;
    all.push_back({fails(run, lead), text("{}: {}", name_of(lead.key.rule), group.headline),
                   finding_paragraph(run, group), place_of(run, lead)});
  }
  add_complaints(false);
  return all;
}

}  // namespace

void write_annotations(std::ostream& stream, const Run& run) {
  // GitHub keeps so many errors of a step, and as many warnings.
  constexpr std::ptrdiff_t most = 10;
  const std::vector<Annotation> all = annotations_of(run);
  for (const bool is_error : {true, false}) {
    std::vector<Annotation> shown = all;
    std::erase_if(shown, [&](const Annotation& one) { return one.is_error != is_error; });
    if (const std::ptrdiff_t count = std::ssize(shown); count > most) {
      shown.resize(most);
      shown.back() = {is_error, "lifetime-check",
                      text("{} more {}s are in the log and the reports", grouped(count - most + 1),
                           is_error ? "error" : "warning")};
    }
    for (const Annotation& annotation : shown) write(stream, annotation);
  }
}

}  // namespace lifetime
