#include "reports/annotations.hpp"

#include "reports/markup.hpp"
#include "reports/outcome.hpp"
#include "reports/wording.hpp"

namespace lifetime {
namespace {

std::string percent_encoded(std::string_view raw, std::string_view reserved) {
  std::string encoded;
  for (const char letter : printable_lines(raw)) {
    encoded += contains(reserved, letter) ? text("%{:02X}", static_cast<int>(letter))
                                          : std::string(1, letter);
  }
  return encoded;
}

void annotate(std::ostream& stream, bool is_error, const std::string& title,
              const std::string& message) {
  stream << text("::{} title={}::{}\n", is_error ? "error" : "warning",
                 percent_encoded(title, "%\n:,"), percent_encoded(message, "%\n"));
}

}  // namespace

void write_annotations(std::ostream& stream, const Run& run) {
  const Outcome outcome = outcome_of(run);
  if (outcome.status == ExitStatus::interrupted)
    annotate(stream, true, "lifetime-check", outcome.verdict);
  for (const std::string& obstacle : outcome.obstacles)
    annotate(stream, true, "lifetime-check", obstacle);
  for (const Finding& finding : run.findings) {
    if (finding.known) continue;
    annotate(stream, fails(run, finding),
             text("{}: {}", name_of(finding.key.rule), headline(run, finding)),
             finding_paragraph(run, finding));
  }
  for (const Complaint& complaint : run.complaints) {
    annotate(stream, fails(run, complaint),
             text("{}: {}", name_of(complaint.kind), complaint.target),
             complaint_paragraph(run, complaint));
  }
}

}  // namespace lifetime
