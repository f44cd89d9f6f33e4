#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <vector>

#include "harness/model/names.hpp"
#include "harness/model/tensor.hpp"
#include "harness/model/variation.hpp"
#include "harness/model/verb.hpp"

namespace lifetime {

enum class Role : std::uint8_t { consumer, producer };
const Strings& names_of(Role);

/// How long a case is looped after its guarded run.
enum class LoopLength : std::uint8_t { none, screen, full, soak, confirming };
const Strings& names_of(LoopLength);

inline constexpr int no_holder = -1;
inline constexpr std::string_view other_shape = "other-shape";
inline constexpr std::string_view example = "example";

struct Step {
  Verb verb = Verb::collect;
  Manner manner = Manner::plain;
  /// Indices into the lifecycle's holders.
  int result = no_holder;
  int subject = no_holder;
  /// For `mutate` and `operate`: which of the adapter's calls. Empty stands for each in turn.
  std::string call;
  /// Which of the target's allocations in this step fails, from 1; 0 for none.
  int failing_allocation = 0;
  /// For `import` and `make`: a description, `other_shape` or `example`. Empty for the case's own.
  std::string tensor;
};

struct Holder {
  std::string name;
  bool is_export = false;
  /// It comes from a lent blob, and not from the target's own memory.
  bool is_lent = false;
  /// How many re-imports lie between it and its first tensor.
  int reimports = 0;
  /// As in the step that brought its tensor into the case.
  std::string tensor;
  /// What was lent for it does not read as that tensor.
  bool has_other_values = false;
};

enum class Audience : std::uint8_t { libraries, pairs, checks };

struct Lifecycle {
  std::string name;
  std::string about;
  std::vector<Step> steps;
  std::vector<Holder> holders;
  /// The group of tensors that it is crossed with.
  std::string tensors = "core";
  /// If it has them, it is for checks, and runs with these alone.
  std::optional<Arguments> arguments;
  /// The loop that tensors of the group "spread" get; the others are screened.
  LoopLength loop = LoopLength::screen;
  /// The catalogue revision that added it; 0 for a user's own.
  int since = 0;
  /// For a built-in one: the kind of target that runs it.
  Audience audience = Audience::libraries;
  /// The plan adds tensors to its group until it has met every trait.
  bool is_covered = false;
};

Role role_of(const Lifecycle& lifecycle);
bool has_verb(const Lifecycle& lifecycle, Verb verb);
bool has_manner(const Lifecycle& lifecycle, Manner manner);

/// What a step's or a holder's `tensor` stands for, in a case that has the tensor `own`.
Tensor tensor_named(const std::string& name, const Tensor& own);

std::string step_text(const Lifecycle& lifecycle, const Step& step);
Strings step_texts(const Lifecycle& lifecycle);

}  // namespace lifetime
