#include "harness/model/verb.hpp"

namespace lifetime {
namespace {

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
                   {old_producer, "a producer that takes no keywords"}}},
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
                   {with_exception, "a used capsule destroyed with an exception pending"}}},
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
       .tag = "an export of the result",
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
  static const Strings names{"plain",          "copy",           "twice",      "old-producer",
                             "unconsumed",     "other-device",   "bad-stream", "old-version",
                             "future-version", "with-exception", "on-thread",  "in-cycle",
                             "on-threads",     "unclosed",       "to-scope"};
  return names;
}

}  // namespace lifetime
