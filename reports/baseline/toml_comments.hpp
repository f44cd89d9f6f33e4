#pragma once

#include <map>

#include "harness/model/text.hpp"

namespace lifetime {

/// The comments of a valid TOML text, by the line of the table header that they stand above or
/// under; by line 0 before the first table. The parser drops comments, and an update must not.
std::map<std::size_t, Strings> comments_by_table(std::string_view contents);

}  // namespace lifetime
