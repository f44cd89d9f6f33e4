#include "harness/model/escaping.hpp"

#include <array>
#include <cctype>

namespace lifetime {
namespace {

/// The length of the visible UTF-8 character that `rest` starts with, or 0.
std::size_t visible_length(std::string_view rest) {
  const auto lead = static_cast<unsigned char>(rest[0]);
  if (lead < 0x80) return lead >= 0x20 && lead != 0x7f ? 1 : 0;
  if (lead < 0xc2 || lead > 0xf4) return 0;
  const std::size_t length = lead < 0xe0 ? 2 : lead < 0xf0 ? 3 : 4;
  if (rest.size() < length) return 0;
  char32_t point = lead & (0x7fU >> length);
  for (std::size_t i = 1; i < length; ++i) {
    const auto next = static_cast<unsigned char>(rest[i]);
    if ((next & 0xc0U) != 0x80) return 0;
    point = point << 6U | (next & 0x3fU);
  }
  // Two-byte characters below U+00A0 are controls too.
  constexpr std::array<char32_t, 5> smallest{0, 0, 0xa0, 0x800, 0x10000};
  const bool surrogate = point >= 0xd800 && point <= 0xdfff;
  const bool reorders_lines =
      (point >= 0x2028 && point <= 0x202e) || (point >= 0x2066 && point <= 0x2069);
  const bool not_in_xml = point == 0xfffe || point == 0xffff || point > 0x10ffff;
  return point < smallest[length] || surrogate || reorders_lines || not_in_xml ? 0 : length;
}

}  // namespace

std::string printable(std::string_view raw) {
  std::string shown;
  while (!raw.empty()) {
    const std::size_t length = visible_length(raw);
    if (length > 0) {
      shown += raw.substr(0, length);
    } else if (raw[0] == '\n') {
      shown += "\\n";
    } else {
      shown += text("\\x{:02x}", static_cast<unsigned char>(raw[0]));
    }
    raw.remove_prefix(std::max<std::size_t>(length, 1));
  }
  return shown;
}

std::string shell_word(std::string_view word) {
  const auto is_safe = [](char letter) {
    return std::isalnum(static_cast<unsigned char>(letter)) != 0 ||
           contains(std::string_view("_-./:=+,@"), letter);
  };
  if (!word.empty() && std::ranges::all_of(word, is_safe)) return std::string(word);
  // Only $'...' can carry a control character without printing it.
  const bool escaped = printable(word) != word;
  std::string quoted;
  for (const char letter : word) {
    if (letter == '\'') {
      quoted += escaped ? "\\'" : "'\\''";
    } else {
      quoted.append(escaped && letter == '\\' ? 2 : 1, letter);
    }
  }
  return escaped ? text("$'{}'", printable(quoted)) : text("'{}'", quoted);
}

std::string shell_command(const Strings& words) {
  Strings quoted;
  for (const std::string& word : words) quoted.push_back(shell_word(word));
  return join(quoted, " ");
}

}  // namespace lifetime
