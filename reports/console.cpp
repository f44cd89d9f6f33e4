#include "reports/console.hpp"

#include <array>
#include <utility>

#include "harness/model/escaping.hpp"

namespace lifetime {

Console& Console::put(std::string_view words, Tone tone) {
  constexpr std::array codes{"", "\033[1m", "\033[2m", "\033[1;32m", "\033[1;33m", "\033[1;31m"};
  const bool coloured = colour_ && tone != Tone::plain;
  std::string shown = printable(words);
  // GitHub's runner takes this for a command anywhere in a line.
  for (std::size_t at = 0; (at = shown.find("##[", at)) != std::string::npos;)
    shown.insert(at + 2, 1, ' ');
  // And this at the start of one, after any blanks, of which Unicode has many.
  const auto is_visible = [](unsigned char byte) { return byte > ' ' && byte < 0x80; };
  const auto first = std::ranges::find_if(shown, is_visible);
  if (first != shown.end() && !std::exchange(has_begun_line_, true) &&
      std::string_view(first, shown.end()).starts_with("::"))
    shown.insert(0, "| ");
  stream_ << (coloured ? codes.at(static_cast<std::size_t>(tone)) : "") << shown
          << (coloured ? "\033[0m" : "");
  return *this;
}

void Console::line(std::string_view words, Tone tone) {
  put(words, tone);
  stream_ << '\n';
  has_begun_line_ = false;
}

void Console::labelled(std::string_view label, const Strings& lines) {
  for (const std::string& words : lines) {
    put(text("  {:<9} ", label), Tone::faint);
    line(words);
    label = "";
  }
}

Strings Console::wrap(std::string_view paragraph, std::size_t width) {
  Strings lines{""};
  for (const std::string& word : split(paragraph, ' ')) {
    if (!lines.back().empty() && lines.back().size() + word.size() >= width) lines.emplace_back();
    lines.back() += lines.back().empty() ? word : " " + word;
  }
  return lines;
}

}  // namespace lifetime
