#pragma once

#include <CLI/CLI.hpp>

#include "tools/cli/options.hpp"

// The options that commands share.

namespace lifetime {

/// An option that can be given several times, with one value each.
CLI::Option* add_repeatable(CLI::App& command, const std::string& name, Strings& values,
                            const std::string& about);

void add_file_option(CLI::App& command, const std::string& name, std::string& file,
                     const std::string& about);
void add_config_option(CLI::App& command, std::string& file);
void add_strict_option(CLI::App& command, std::optional<bool>& strict);
void add_target_options(CLI::App& command, CheckOptions& options);
void add_filter_option(CLI::App& command, CheckOptions& options);
void add_deep_option(CLI::App& command, CheckOptions& options);
void add_jobs_option(CLI::App& command, CheckOptions& options);
void add_limit_options(CLI::App& command, CheckOptions& options);
void add_page_options(CLI::App& command, ReportOptions& options);
void add_report_options(CLI::App& command, ReportOptions& options);
void add_gate_options(CLI::App& command, GateOptions& options);

/// False if it has only shown the help or the version. Throws InputError for bad usage.
bool parse_command_line(CLI::App& app, int argc, char** argv);

}  // namespace lifetime
