lifetime_check_library(lifetime_check_reports
  SOURCES
    annotations.cpp
    baseline/apply.cpp
    baseline/baseline_reader.cpp
    baseline/baseline_writer.cpp
    baseline/case_patterns.cpp
    baseline/losses.cpp
    baseline/program.cpp
    baseline/suite.cpp
    baseline/target_view.cpp
    baseline/toml_comments.cpp
    baseline/update.cpp
    baseline/version_range.cpp
    comparison.cpp
    console.cpp
    coverage.cpp
    explanation.cpp
    finding_groups.cpp
    html.cpp
    json_reader.cpp
    json_report.cpp
    junit.cpp
    lifecycle_file.cpp
    markdown.cpp
    markup.cpp
    mends.cpp
    merge.cpp
    outcome.cpp
    output_file.cpp
    pair_matrix.cpp
    phrases.cpp
    places.cpp
    program_summary.cpp
    sarif.cpp
    source_place.cpp
    suite_summary.cpp
    terminal.cpp
    wording.cpp
  USES lifetime_check_judge lifetime_check_scenarios lifetime_check::json)
# It compiles much sooner so. With less optimisation, a large report takes twice as long.
target_compile_options(lifetime_check_reports PRIVATE $<$<CONFIG:Release>:-O1>)

lifetime_check_ship_files(lifetime_check_html "${CMAKE_CURRENT_SOURCE_DIR}/html"
  ${LIFETIME_CHECK_PARTS}/html *.html *.css *.js)
