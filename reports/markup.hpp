#pragma once

#include "harness/model/text.hpp"

// Text from a target or a user stays text in every format.

namespace lifetime {

/// `printable`, line by line.
std::string printable_lines(std::string_view raw);

/// For the text and the attributes of XML and HTML.
std::string escaped_markup(std::string_view words);

/// For Markdown's running text and table cells. It makes no link, mention or formatting.
std::string markdown_text(std::string_view raw);

/// A fenced block, whatever fences the lines hold.
std::string markdown_block(std::string_view raw);

/// With %XX for each byte for which `is_reserved` holds, and for the percent sign.
std::string percent_encoded(std::string_view raw, bool (*is_reserved)(unsigned char));

/// With its quotes.
std::string toml_string(const std::string& words);

}  // namespace lifetime
