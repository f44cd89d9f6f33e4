#pragma once

#include <cstdint>
#include <ostream>

#include "harness/model/text.hpp"

namespace lifetime {

enum class Tone : std::uint8_t { plain, strong, faint, good, warning, error };

/// Writes lines for a terminal or a log. All text goes through `printable`, so nothing that a
/// target says can move the cursor or start a line of its own.
class Console {
 public:
  Console(std::ostream& stream, bool colour) : stream_(stream), colour_(colour) {}

  Console& put(std::string_view words, Tone tone = Tone::plain);
  void line(std::string_view words = "", Tone tone = Tone::plain);

  /// The label stands in a column of its own, beside the first line only.
  void labelled(std::string_view label, const Strings& lines);

  /// Breaks a paragraph into lines that fit a terminal.
  static Strings wrap(std::string_view paragraph, std::size_t width = 84);

 private:
  std::ostream& stream_;
  bool colour_;
  bool has_begun_line_ = false;
};

}  // namespace lifetime
