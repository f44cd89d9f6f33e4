#pragma once

#include "harness/model/result.hpp"

namespace lifetime {

// The sentence for each statement that the harness makes. Like those of wording.hpp, they are raw
// text, which each format escapes its own way.

std::string words_of(const ViolationDetail& detail);
/// And not only blocks.
bool names_a_lost_object(const ViolationDetail& detail);
std::string words_of(const Reason& reason);
std::string words_of(const Remark& remark);

template <class Statements>
Strings lines_of(const Statements& statements) {
  Strings lines;
  for (const auto& statement : statements) lines.push_back(words_of(statement));
  return lines;
}

}  // namespace lifetime
