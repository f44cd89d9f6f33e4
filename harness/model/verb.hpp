#pragma once

#include "harness/model/names.hpp"
#include "harness/model/reason.hpp"

namespace lifetime {

enum class Verb : std::uint8_t {
  import_blob,
  make,
  view,
  export_tensor,
  read,
  drop,
  mutate,
  operate,
  collect,
  repeat,
  end,
  exit,
  reimport,
  call,
  share,
  scope,
  leave,
};
const Strings& names_of(Verb);

/// The word after a step that says how it is done.
enum class Manner : std::uint8_t {
  plain,
  copy,
  twice,
  old_producer,
  unconsumed,
  other_device,
  bad_stream,
  old_version,
  future_version,
  with_exception,
  on_thread,
  in_cycle,
  on_threads,
  unclosed,
  to_scope,
  no_copy,
  marked_copy,
  padded,
  same_device,
  byte_swapped,
  as_view,
  as_text,
  as_records,
  as_dates,
  all_protocols,
  dlpack_refuses,
  buffer_refuses,
  interface_refuses,
  with_nulls,
  strings,
  string_views,
  dictionary,
  nested,
  sliced,
  no_batches,
  many_batches,
  schema_fails,
  first_fails,
  later_fails,
  children_moved,
  partly_read,
  unread,
  read_late,
  null_context,
};
const Strings& names_of(Manner);

inline constexpr const char* shared_result_tag = "an export of the result";
inline constexpr const char* race_tag = "many threads at once";
inline constexpr const char* alive_at_exit_tag = "a holder alive at exit";

/// A manner that a verb allows, and what triggers call the two together.
struct MannerInfo {
  Manner manner;
  std::string tag;
  /// A loop would see nothing but the cost of doing it so.
  bool is_never_looped = false;
  /// It belongs to a few paths, so a target that has none of them lacks nothing.
  bool is_special = false;
  /// What it lends does not read as the case's tensor.
  bool has_other_values = false;
};

/// What a step of this verb needs of the target.
enum class Need : std::uint8_t {
  nothing,
  importer,
  exporter,
  /// The host or the adapter lists the verb.
  offer,
  offer_or_exporter,
  /// One of the adapter's calls, which the step may name.
  call,
};

struct VerbInfo {
  Verb verb;
  std::string_view name;
  /// What its holders are called by default; 0 if it makes none.
  char holder_letter = 0;
  bool takes_holder = false;
  /// It may end with `fail-N`.
  bool may_fail = false;
  Need need = Need::nothing;
  Why without = Why::none;
  /// What triggers call it; empty if it sets nothing apart.
  std::string tag;
  /// How hard it is to reproduce by hand, against a plain step.
  int effort = 1;
  std::vector<MannerInfo> manners;

  /// It brings a new tensor into the case.
  bool starts_a_tensor() const { return holder_letter != 0 && !takes_holder; }
};

const VerbInfo& info_of(Verb verb);
/// Null if the verb does not allow the manner, and for `plain`.
const MannerInfo* find_manner(Verb verb, Manner manner);

}  // namespace lifetime
