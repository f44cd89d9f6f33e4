#pragma once

#include "harness/model/text.hpp"

namespace lifetime {

/// A fact for a reader: its kind, and the values that go into its sentence. The sentences are in
/// reports/phrases.cpp, and nothing else may depend on them. Each kind begins with `none`, and has
/// `stored` for a sentence that was read from a saved report.
template <class Kind>
struct Statement {
  Kind kind = Kind::none;
  Strings fields;

  explicit operator bool() const { return kind != Kind::none; }
  bool operator==(const Statement&) const = default;
};

template <class Kind, class... Fields>
Statement<Kind> state(Kind kind, const Fields&... fields) {
  return {kind, {text("{}", fields)...}};
}

}  // namespace lifetime
