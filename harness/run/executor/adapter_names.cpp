#include "harness/run/executor/adapter_names.hpp"

#include <set>

#include "harness/model/errors.hpp"

namespace lifetime {
namespace {

void require_plain(const std::string& name, std::string_view what) {
  if (is_plain_name(name)) return;
  throw CannotCheck(
      text("the adapter's {} '{}' cannot stand in a case id; use letters, digits, "
           "'_' and '-'",
           what, name));
}

}  // namespace

void check_names(const Abilities& target) {
  if (target.importers.empty() && target.exporters.empty()) {
    throw CannotCheck("it has no path to check; its adapter must declare an import or an export");
  }
  for (const std::string& part : split(join(split(target.name, pair_mark), ":"), ':')) {
    for (const std::string& word : split(part, '.')) require_plain(word, "name");
  }
  for (const std::vector<Entry>* entries : {&target.importers, &target.exporters}) {
    std::set<std::string> ids;
    for (const Entry& entry : *entries) {
      if (!entry.name.empty()) require_plain(entry.name, "entry");
      if (entry.function.empty()) {
        throw CannotCheck(text("the adapter's entry on {} names no function to blame", entry.path));
      }
      if (!ids.insert(id_of(entry)).second) {
        throw CannotCheck(text("the adapter has two entries {}; give each a name", id_of(entry)));
      }
    }
  }
  std::set<std::string> calls;
  for (const Call& call : target.calls) {
    require_plain(call.name, "call");
    if (!calls.insert(call.name).second) {
      throw CannotCheck(text("the adapter has two calls '{}'; rename one", call.name));
    }
  }
}

}  // namespace lifetime
