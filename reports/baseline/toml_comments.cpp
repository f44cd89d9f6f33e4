#include "reports/baseline/toml_comments.hpp"

namespace lifetime {
namespace {

/// The length of the string that `rest` begins with, quotes included.
std::size_t string_length(std::string_view rest) {
  const char quote = rest.front();
  const std::size_t width = rest.starts_with(std::string(3, quote)) ? 3 : 1;
  std::size_t at = width;
  while (at < rest.size() && !rest.substr(at).starts_with(rest.substr(0, width))) {
    at += quote == '"' && rest[at] == '\\' ? 2 : 1;
  }
  // A multi-line string may end in quotes of its own.
  while (width == 3 && at + width < rest.size() && rest[at + width] == quote) ++at;
  return std::min(at + width, rest.size());
}

}  // namespace

std::map<std::size_t, Strings> comments_by_table(std::string_view contents) {
  std::map<std::size_t, Strings> comments;
  // Comments on lines of their own go with whatever follows them.
  Strings pending;
  std::size_t line = 1;
  std::size_t table = 0;
  bool line_has_code = false;
  const auto assign_pending = [&] {
    for (std::string& comment : pending) comments[table].push_back(std::move(comment));
    pending.clear();
  };
  while (!contents.empty()) {
    const char letter = contents.front();
    std::size_t length = 1;
    if (letter == '#') {
      length = std::min(contents.find('\n'), contents.size());
      (line_has_code ? comments[table] : pending).emplace_back(trim(contents.substr(0, length)));
    } else if (letter == '\n') {
      line_has_code = false;
    } else if (!trim({&letter, 1}).empty()) {
      if (letter == '[' && !line_has_code) table = line;
      if (letter == '"' || letter == '\'') length = string_length(contents);
      line_has_code = true;
      assign_pending();
    }
    line += std::ranges::count(contents.substr(0, length), '\n');
    contents.remove_prefix(length);
  }
  assign_pending();
  return comments;
}

}  // namespace lifetime
