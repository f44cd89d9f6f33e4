#include "harness/model/verb.hpp"

namespace lifetime {
namespace {

MannerInfo special(Manner manner, const char* tag) {
  return {.manner = manner, .tag = tag, .is_special = true};
}

MannerInfo with_other_values(Manner manner, const char* tag) {
  return {.manner = manner, .tag = tag, .is_special = true, .has_other_values = true};
}

const std::vector<VerbInfo>& verbs() {
  using enum Manner;
  static const std::vector<VerbInfo> rows{
      {.verb = Verb::import_blob,
       .name = "import",
       .holder_letter = 't',
       .may_fail = true,
       .need = Need::importer,
       .without = Why::lacks_import,
       .manners = {{copy, "an import with copy=True"},
                   {twice, "a capsule offered twice"},
                   {old_producer, "a producer that takes no keywords"},
                   special(no_copy, "an import with copy=False"),
                   special(marked_copy, "the flag IS_COPIED"),
                   special(padded, "the flag IS_SUBBYTE_TYPE_PADDED"),
                   // A loop finds its blobs by that pointer.
                   {.manner = null_context,
                    .tag = "a NULL manager_ctx",
                    .is_never_looped = true,
                    .is_special = true},
                   special(byte_swapped, "a byte-swapped array"),
                   special(as_view, "a view of another array"),
                   with_other_values(as_text, "an array of byte strings"),
                   with_other_values(as_records, "an array of records"),
                   with_other_values(as_dates, "an array of dates"),
                   special(all_protocols, "a source with several protocols"),
                   special(dlpack_refuses, "a source that refuses DLPack"),
                   special(buffer_refuses, "a source that refuses a buffer"),
                   special(interface_refuses, "a source that refuses __array_interface__"),
                   with_other_values(with_nulls, "an array with nulls"),
                   with_other_values(strings, "an array of strings"),
                   with_other_values(string_views, "an array of string views"),
                   with_other_values(dictionary, "a dictionary array"),
                   with_other_values(nested, "a nested array"),
                   with_other_values(sliced, "a slice of a nested array"),
                   with_other_values(no_batches, "a stream without batches"),
                   with_other_values(many_batches, "a stream of several batches"),
                   with_other_values(schema_fails, "a stream that fails at its schema"),
                   with_other_values(first_fails, "a stream that fails at its first batch"),
                   with_other_values(later_fails, "a stream that fails at a later batch")}},
      {.verb = Verb::make,
       .name = "make",
       .holder_letter = 't',
       .need = Need::offer,
       .without = Why::lacks_make},
      {.verb = Verb::view,
       .name = "view",
       .holder_letter = 'v',
       .takes_holder = true,
       .need = Need::offer,
       .without = Why::lacks_view,
       .tag = "a view"},
      {.verb = Verb::export_tensor,
       .name = "export",
       .holder_letter = 'e',
       .takes_holder = true,
       .may_fail = true,
       .need = Need::exporter,
       .without = Why::lacks_export,
       .tag = "an export",
       .manners = {{copy, "an export with copy=True"},
                   {unconsumed, "an export that is never consumed"},
                   {other_device, "an export to another device"},
                   {bad_stream, "an export on a bad stream"},
                   {old_version, "max_version below 1"},
                   {future_version, "max_version from the future"},
                   {with_exception, "a used capsule destroyed with an exception pending"},
                   special(no_copy, "an export with copy=False"),
                   special(same_device, "an export to its own device"),
                   special(children_moved, "children that are moved out"),
                   special(partly_read, "a stream that is read in part"),
                   special(unread, "a stream that is never read"),
                   special(read_late, "a stream that is read late")}},
      {.verb = Verb::read,
       .name = "read",
       .takes_holder = true,
       .need = Need::offer_or_exporter,
       .without = Why::lacks_read,
       .tag = "a read"},
      {.verb = Verb::drop,
       .name = "drop",
       .takes_holder = true,
       .manners = {{on_thread, "a drop on another thread", true},
                   {with_exception, "an exception pending"},
                   {in_cycle, "a reference cycle", true},
                   {unclosed, "a tensor left to the collector", true},
                   {to_scope, "a tensor left to its scope"}}},
      {.verb = Verb::mutate,
       .name = "mutate",
       .takes_holder = true,
       .need = Need::call,
       .without = Why::lacks_mutation},
      {.verb = Verb::operate,
       .name = "operate",
       .takes_holder = true,
       .need = Need::call,
       .without = Why::lacks_operation},
      {.verb = Verb::collect, .name = "collect"},
      {.verb = Verb::repeat, .name = "repeat", .manners = {{on_threads, race_tag}}},
      {.verb = Verb::end, .name = "end"},
      {.verb = Verb::exit,
       .name = "exit",
       .need = Need::offer,
       .without = Why::lacks_shutdown,
       .tag = alive_at_exit_tag,
       .effort = 5},
      {.verb = Verb::reimport,
       .name = "reimport",
       .holder_letter = 'u',
       .takes_holder = true,
       .need = Need::importer,
       .without = Why::lacks_import,
       .tag = "a re-import",
       .effort = 2},
      {.verb = Verb::call,
       .name = "call",
       .holder_letter = 'r',
       .takes_holder = true,
       .may_fail = true,
       .need = Need::offer,
       .without = Why::lacks_function},
      {.verb = Verb::share,
       .name = "share",
       .holder_letter = 'e',
       .takes_holder = true,
       .need = Need::offer,
       .without = Why::lacks_function,
       .tag = shared_result_tag,
       .effort = 9},
      {.verb = Verb::scope, .name = "scope", .need = Need::offer, .without = Why::lacks_scope},
      {.verb = Verb::leave, .name = "leave"},
  };
  return rows;
}

}  // namespace

const VerbInfo& info_of(Verb verb) { return verbs().at(static_cast<std::size_t>(verb)); }

const MannerInfo* find_manner(Verb verb, Manner manner) {
  const std::vector<MannerInfo>& allowed = info_of(verb).manners;
  const auto found = std::ranges::find(allowed, manner, &MannerInfo::manner);
  return found == allowed.end() ? nullptr : &*found;
}

const Strings& names_of(Verb) {
  static const Strings names = names_in(verbs(), &VerbInfo::name);
  return names;
}

const Strings& names_of(Manner) {
  static const Strings names{
      "plain",          "copy",           "twice",          "old-producer",
      "unconsumed",     "other-device",   "bad-stream",     "old-version",
      "future-version", "with-exception", "on-thread",      "in-cycle",
      "on-threads",     "unclosed",       "to-scope",       "no-copy",
      "marked-copy",    "padded",         "same-device",    "byte-swapped",
      "as-view",        "as-text",        "as-records",     "as-dates",
      "all-protocols",  "dlpack-refuses", "buffer-refuses", "interface-refuses",
      "with-nulls",     "strings",        "string-views",   "dictionary",
      "nested",         "sliced",         "no-batches",     "many-batches",
      "schema-fails",   "first-fails",    "later-fails",    "children-moved",
      "partly-read",    "unread",         "read-late",      "null-context"};
  return names;
}

}  // namespace lifetime
