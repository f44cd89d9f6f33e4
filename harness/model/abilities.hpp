#pragma once

#include <optional>

#include "harness/model/function_note.hpp"
#include "harness/model/lifecycle.hpp"

namespace lifetime {

inline constexpr int no_entry = -1;

/// One function of the target that imports or exports on one path.
struct Entry {
  std::string path;
  /// Tells several entries on one path apart; may be empty.
  std::string name;
  /// The function that findings blame.
  std::string function;
  /// The path in a reader's words.
  std::string label;
  std::vector<Manner> manners;
  /// The names of the tensors that the path can describe.
  Strings carries;
  /// A user's function: it may return anything, and its result may hold the argument.
  bool opaque = false;
  /// An exporter of fresh memory: it does not show the tensor that it is asked of.
  bool allocates = false;
  /// The library that turns a blob into the function's argument, if one does.
  std::string carrier;
  /// The functions that successive re-imports of a tensor call, in turn; none if it cannot.
  Strings reimporters;
  /// For a check: those that its examples allow.
  std::vector<Variation> variations;
  /// An exporter whose library documents that closing a tensor ends its exports.
  bool ends_with_tensor = false;
};

inline constexpr const char* call_path = "call";
/// For a PATH[.ENTRY].
inline bool is_of_a_check(const std::string& id) { return split(id, '.').front() == call_path; }
inline bool is_check(const Entry& entry) { return entry.path == call_path; }

/// PATH[.ENTRY], as in a case id.
inline std::string id_of(const Entry& entry) {
  return entry.name.empty() ? entry.path : entry.path + "." + entry.name;
}

/// A call on a live tensor that `mutate` or `operate` steps make.
struct Call {
  std::string name;
  Verb verb = Verb::operate;
  /// The library documents it as unsafe, so what it breaks is a warning.
  bool hazard = false;
};

/// Two targets in one interpreter are a target named "PRODUCER+CONSUMER".
inline constexpr char pair_mark = '+';
inline bool is_pair(const std::string& target) { return contains(target, pair_mark); }

/// What a loaded target says of itself.
struct Abilities {
  std::string name;
  std::string version;
  std::string host;
  std::string host_version;
  std::vector<Entry> importers;
  /// In the order in which a look tries them.
  std::vector<Entry> exporters;
  std::vector<Call> calls;
  /// The verbs and manners that the host and the adapter offer, beside those of the entries.
  std::vector<Verb> verbs;
  std::vector<Manner> manners;
  /// `make` ignores the tensor that it is given.
  bool makes_own_choice = false;
  /// Whether a forked child can use the target; empty where the adapter does not say.
  std::optional<bool> survives_fork;
  /// What cannot be checked on it, and why.
  std::vector<Reason> lacks;
  /// What the meters cannot see in it.
  std::vector<Reason> blind_spots;
  /// Its libraries and modules, and the folders of its packages.
  Strings files;
  std::vector<FunctionNote> functions;
  /// It was not promised to bear several threads, and the user has not asked for them.
  bool threads_withheld = false;
  /// Its host has a scan, and no tool or debugger has its heap.
  bool has_snapshots = false;
};

/// Whether it comes from a checks file.
inline bool has_checks(const Abilities& target) {
  return !target.importers.empty() && is_check(target.importers.front());
}

}  // namespace lifetime
