#include "reports/markup.hpp"

#include <nlohmann/json.hpp>

#include "harness/model/escaping.hpp"

namespace lifetime {

std::string printable_lines(std::string_view raw) {
  Strings lines = split(raw, '\n');
  for (std::string& line : lines) line = printable(line);
  return join(lines, "\n");
}

std::string escaped_markup(std::string_view words) {
  std::string escaped;
  for (const char letter : words) {
    switch (letter) {
      case '<': escaped += "&lt;"; break;
      case '>': escaped += "&gt;"; break;
      case '&': escaped += "&amp;"; break;
      case '"': escaped += "&quot;"; break;
      default: escaped += letter;
    }
  }
  return escaped;
}

std::string markdown_text(std::string_view raw) {
  const std::string shown = escaped_markup(printable(raw));
  std::string escaped;
  for (std::size_t i = 0; i < shown.size(); ++i) {
    const char letter = shown[i];
    const auto is_word = [&](std::size_t at) {
      return at < shown.size() && std::isalnum(shown[at] & 0xff) != 0;
    };
    const bool is_inside_word = letter == '_' && is_word(i - 1) && is_word(i + 1);
    if (contains(std::string_view("\\`*_[]|~$#"), letter) && !is_inside_word) escaped += '\\';
    // GitHub links mentions and addresses after it has read the escapes, so these are broken up.
    const bool links = escaped.ends_with('@') || escaped.ends_with("\\#") ||
                       escaped.ends_with(":/") || escaped.ends_with("www");
    escaped += links ? text("&#8288;{}", letter) : std::string(1, letter);
  }
  return escaped;
}

std::string markdown_block(std::string_view raw) {
  const std::string lines = printable_lines(raw);
  std::string fence = "```";
  while (lines.find(fence) != std::string::npos) fence += '`';
  return text("{0}text\n{1}\n{0}\n", fence, lines);
}

std::string percent_encoded(std::string_view raw, bool (*is_reserved)(unsigned char)) {
  std::string encoded;
  for (const unsigned char byte : raw)
    encoded += byte == '%' || is_reserved(byte) ? text("%{:02X}", byte) : std::string(1, byte);
  return encoded;
}

std::string toml_string(const std::string& words) {
  // A JSON string is a TOML one, but for DEL.
  using Json = nlohmann::json;
  return join(split(Json(words).dump(-1, ' ', false, Json::error_handler_t::replace), '\x7f'),
              "\\u007f");
}

}  // namespace lifetime
