#pragma once

#include <functional>
#include <unordered_map>

#include "harness/hosts/python/snapshot/object_graph.hpp"
#include "harness/hosts/python/snapshot/sightings.hpp"

namespace lifetime::snapshot {

struct Holder {
  /// "train.state.history", and "train.state (State) → .history (list)".
  std::string path;
  std::string chain;
  /// Of a native global: "LIBRARY+OFFSET".
  std::string place;
  bool is_bounded = false;
};

/// The shortest chain of pointers to each block: from Python's variables, and else from native
/// memory. A block's holder is the last link before its chain parts from those of many others.
class Holders {
 public:
  using Node = std::uint32_t;
  static constexpr Node none = UINT32_MAX;

  /// `weight_of` says how much a block counts towards "many".
  Holders(const Memory& memory, const ObjectGraph& graph, const Sightings& sightings,
          const std::function<std::int64_t(const Block&)>& weight_of);

  /// `none` for a block that is lost.
  Node holder_of(const Block& block) const { return links_[memory_.number_of(block)].holder; }
  Holder describe(Node holder) const;

 private:
  struct Link {
    /// Its object, or else the start of its block. A root of native memory has neither.
    Address address : 63 = 0;
    Address is_object : 1 = 0;
    Node parent = none;
    Node holder = none;
  };

  struct Root {
    std::string name;
    /// The function whose variable it is.
    std::string function;
    /// Where native memory has the pointer.
    Address place = 0;
  };

  void add_node();
  Node unseen_node_at(Address value) const;
  /// It may give `none` for one that has been seen.
  Node node_of_object(Address object);
  /// False if another chain has come there first.
  bool reach(Node node, Node parent, Address address, bool is_object);
  Node reach_by_word(Address value, Node parent);
  void add_variable(Address value, const std::function<Root()>& root);
  void add_globals(bool of_user);
  void add_locals(bool of_user);
  void add_native_roots();
  void expand(Node node);
  void prefetch_after(std::size_t place) const;
  void spread();
  void choose_holders(const std::function<std::int64_t(const Block&)>& weight_of);
  bool is_bounded(Node node) const;

  const Memory& memory_;
  const ObjectGraph& graph_;
  const Sightings& sightings_;
  /// By the number of the slot; then come older objects, and the roots of native memory.
  std::vector<Link> links_;
  std::vector<bool> is_seen_;
  std::unordered_map<Address, Node> old_objects_;
  std::unordered_map<Node, Root> roots_;
  /// Each comes after its parent.
  std::vector<Node> order_;
  std::size_t expanded_ = 0;
  /// What a bounded container shares with another holder is that one's, so these wait.
  std::vector<Node> bounded_;
};

}  // namespace lifetime::snapshot
