#include "harness/hosts/python/snapshot/holders.hpp"

#include <ranges>

#include "harness/hosts/python/snapshot/frames.hpp"
#include "harness/hosts/python/snapshot/lines.hpp"
#include "harness/hosts/python/snapshot/members.hpp"
#include "harness/meters/snapshot/fault_guard.hpp"

namespace lifetime::snapshot {
namespace {

std::string file_of_module(PyObject* names) {
  std::string file;
  for_each_named(names, [&](Address key, Address value) {
    if (file.empty() && has_flag(type_of(value), unicode_subclass) && letters_of(key) == "__file__")
      file = letters_of(value);
  });
  return file;
}

std::string plain_name_of_type(Address object) {
  return split(name_of_type(type_of(object)), '.').back();
}

std::string key_for(Address dictionary, Address value) {
  std::string found;
  for_each_named(as_object(dictionary), [&](Address key, Address item) {
    if (item == value && found.empty()) found = letters_of(key);
  });
  return found;
}

/// It may have to be made of the values that the object has, which needs the GIL.
Address namespace_of(Address object) {
  const bool lacks_gil = cpython.is_free_threaded() || PyGILState_Check() == 0;
  PyObject** place = lacks_gil && has_flag(type_of(object), managed_dict) && cpython.minor >= 11
                         ? nullptr
                         : dict_pointer_of(as_object(object));
  return place ? address_of(*place) : 0;
}

/// A key may be the user's data, so only one that could be a name is shown.
std::string link_between(Address holder, Address held, bool is_namespace) {
  constexpr std::size_t longest = 40;
  const bool is_dict = has_flag(type_of(holder), dict_subclass);
  const Address names = is_dict ? holder : namespace_of(holder);
  const std::string key = names == 0 ? "" : key_for(names, held);
  if (!is_plain_name(key) || key.size() > longest)
    return is_dict || has_flag(type_of(holder), list_subclass | tuple_subclass) ? "[...]" : "";
  return is_dict && !is_namespace ? text("['{}']", key) : "." + key;
}

}  // namespace

Holders::Holders(const Memory& memory, const ObjectGraph& graph, const Sightings& sightings,
                 const std::function<std::int64_t(const Block&)>& weight_of)
    : memory_(memory),
      graph_(graph),
      sightings_(sightings),
      links_(memory.slot_count()),
      is_seen_(memory.slot_count()) {
  if (cpython.is_loaded()) {
    if (PyGC_Disable && PyGILState_Check() != 0) PyGC_Disable();
    for (const bool of_user : {true, false}) {
      survives([&] { add_globals(of_user); });
      if (frame_layout.innermost != 0) survives([&] { add_locals(of_user); });
    }
  }
  spread();
  add_native_roots();
  spread();
  choose_holders(weight_of);
}

void Holders::add_node() {
  links_.emplace_back();
  is_seen_.push_back(false);
}

[[gnu::always_inline]] inline Holders::Node Holders::unseen_node_at(Address value) const {
  const Block block = memory_.slot_at(value);
  return block && !is_seen_[memory_.number_of(block)] && memory_.is_inside(block, value)
             ? static_cast<Node>(memory_.number_of(block))
             : none;
}

Holders::Node Holders::node_of_object(Address object) {
  if (is_tracked(object)) return unseen_node_at(object);
  const auto [entry, is_new] = old_objects_.try_emplace(object, links_.size());
  if (is_new) add_node();
  return entry->second;
}

bool Holders::reach(Node node, Node parent, Address address, bool is_object) {
  if (node == none || is_seen_[node]) return false;
  is_seen_[node] = true;
  links_[node] = {address, is_object, parent};
  order_.push_back(node);
  return true;
}

Holders::Node Holders::reach_by_word(Address value, Node parent) {
  const Node node = unseen_node_at(value);
  if (node == none) return none;
  const Block block = block_at(value);
  const Address start = block.start + graph_.knowledge().header_sizes[node];
  if (value < start) return none;
  reach(node, parent, start, graph_.object_in(block) != nullptr);
  return node;
}

void Holders::add_variable(Address value, const std::function<Root()>& root) {
  if (type_of(value) == address_of(&PyModule_Type)) return;
  if (const Node node = node_of_object(value); reach(node, none, value, true))
    roots_[node] = root();
}

void Holders::add_globals(bool of_user) {
  for_each_named(as_object(cpython.modules), [&](Address key, Address module) {
    if (!is_subtype(type_of(module), address_of(&PyModule_Type))) return;
    PyObject* names = PyModule_GetDict(as_object(module));
    const std::string file = file_of_module(names);
    const std::string name = letters_of(key);
    const bool is_script = name == "__main__" || name == "__mp_main__";
    if ((is_script || is_users_file(file)) != of_user) return;
    for_each_named(names, [&](Address variable, Address value) {
      add_variable(value,
                   [&] { return Root{(is_script ? "" : name + ".") + letters_of(variable)}; });
    });
  });
}

void Holders::add_locals(bool of_user) {
  for (PyThreadState* state = PyInterpreterState_ThreadHead(PyInterpreterState_Main()); state;
       state = PyThreadState_Next(state)) {
    std::vector<Address> frames;
    for (Address frame = innermost_frame(address_of(state)); frame != 0;
         frame = previous_frame(frame)) {
      if (code_in(frame) != 0 && is_users_file(letters_of(file_name_of(code_in(frame)))) == of_user)
        frames.push_back(frame);
    }
    // An outer function has its variables for longer.
    for (const Address frame : frames | std::views::reverse) {
      for_each_variable(frame, [&](Address variable, Address value) {
        add_variable(value, [&] {
          return Root{letters_of(variable), letters_of(name_of_code(code_in(frame)))};
        });
      });
    }
  }
}

void Holders::add_native_roots() {
  std::map<std::string, Node> by_name;
  const std::vector<LoadedModule> modules = loaded_modules();
  const auto add = [&](Address place, Address value, const std::string& name) {
    if (!is_tracked(value)) return;
    const auto [entry, is_new] = by_name.try_emplace(name, links_.size());
    if (is_new) {
      add_node();
      reach(entry->second, none, 0, false);
      roots_[entry->second] = {name};
    }
    if (const Node node = reach_by_word(value, entry->second); node != none && place != 0)
      roots_[node] = {name, "", place};
  };
  for (const LoadedModule& module : modules) {
    const auto [start, end] = module.globals();
    const std::string frame = sightings_.frame_at(start);
    const std::string name = "a global of " + split(frame.substr(0, frame.rfind('+')), '/').back();
    for (const Range& root : memory_.roots()) {
      Memory::for_each_word(Range{std::max(root.start, start), std::min(root.end, end)},
                            [&](Address place, Address value) { add(place, value, name); });
    }
  }
  spread();
  const std::string elsewhere = "a native stack, or memory outside the heap";
  for (const Range& root : memory_.roots())
    Memory::for_each_word(root, [&](Address, Address value) { add(0, value, elsewhere); });
  for (const Address root : graph_.knowledge().further_roots)
    add(0, root, "a handle in an integer");
}

bool Holders::is_bounded(Node node) const {
  return links_[node].is_object && has_flag(type_of(links_[node].address), has_gc) &&
         is_bounded_container(links_[node].address);
}

void Holders::expand(Node node) {
  const Address address = links_[node].address;
  if (links_[node].is_object && can_traverse(address)) {
    traverse_in_fork(address, [&](Address referent) {
      reach(node_of_object(referent), node, referent, true);
      return true;
    });
  }
  if (node < memory_.slot_count())
    memory_.for_each_word(block_at(address), [&](Address, Address value) {
      if (is_tracked(value)) reach_by_word(value, node);
    });
}

void Holders::prefetch_after(std::size_t place) const {
  constexpr std::size_t ahead = 8;
  if (place + 2 * ahead >= order_.size()) return;
  __builtin_prefetch(&links_[order_[place + 2 * ahead]]);
  const Address address = links_[order_[place + ahead]].address;
  __builtin_prefetch(&at<char>(address));
  __builtin_prefetch(&at<char>(address + 48));
  __builtin_prefetch(block_at(address).info);
}

void Holders::spread() {
  while (expanded_ < order_.size() || !bounded_.empty()) {
    survives([&] {
      while (expanded_ < order_.size()) {
        prefetch_after(expanded_);
        const Node node = order_[expanded_++];
        is_bounded(node) ? bounded_.push_back(node) : expand(node);
      }
      while (!bounded_.empty()) {
        const Node node = bounded_.back();
        bounded_.pop_back();
        expand(node);
      }
    });
  }
}

void Holders::choose_holders(const std::function<std::int64_t(const Block&)>& weight_of) {
  constexpr std::uint8_t longest_chain = 12;
  std::vector<std::int64_t> weights(links_.size());
  memory_.for_each_block(
      [&](const Block& block) { weights[memory_.number_of(block)] = weight_of(block); });
  for (const Node node : order_ | std::views::reverse) {
    if (links_[node].parent != none) weights[links_[node].parent] += weights[node];
  }
  std::vector<std::uint8_t> depths(links_.size());
  const auto goes_on = [&](Node parent, Node node) {
    const Link& from = links_[parent];
    const Link& to = links_[node];
    if (from.holder != parent || depths[parent] == longest_chain || weights[node] == 0 ||
        5 * weights[node] < weights[parent])
      return false;
    if (!from.is_object || !to.is_object) return from.address == 0 && roots_.contains(node);
    // A cache may have one object, which grows.
    if (is_bounded(parent))
      return 4 * weights[node] > 3 * weights[parent] && to.address != table_of_cache(from.address);
    // The links of a list all have one type.
    const Address type = type_of(to.address);
    return has_flag(type, dict_subclass) ||
           (type != type_of(from.address) &&
            (from.parent == none || !links_[from.parent].is_object ||
             type != type_of(links_[from.parent].address)));
  };
  for (const Node node : order_) {
    const Node parent = links_[node].parent;
    const bool is_holder = parent == none || goes_on(parent, node);
    links_[node].holder = is_holder ? node : links_[parent].holder;
    if (is_holder && parent != none) depths[node] = depths[parent] + 1;
  }
}

Holder Holders::describe(Node holder) const {
  std::vector<Address> objects;
  Node first = holder;
  for (; !roots_.contains(first); first = links_[first].parent)
    objects.push_back(links_[first].address);
  const Root& root = roots_.at(first);
  Holder found{root.name, root.name, root.place == 0 ? "" : sightings_.frame_at(root.place),
               is_bounded(holder)};
  const std::string where = root.function.empty() ? "" : " in " + root.function;
  Address last = links_[first].address;
  if (links_[first].is_object) found.chain += text(" ({}){}", plain_name_of_type(last), where);
  survives([&] {
    bool is_namespace = false;
    for (const Address object : objects | std::views::reverse) {
      const bool was_namespace = std::exchange(is_namespace, false);
      // An object's own dict is no link to its reader.
      if (object != objects.front() && has_flag(type_of(object), dict_subclass) &&
          namespace_of(last) == object) {
        is_namespace = true;
      } else {
        const std::string link = link_between(last, object, was_namespace);
        found.path += link;
        found.chain += link.empty() ? " → " + plain_name_of_type(object)
                                    : text(" → {} ({})", link, plain_name_of_type(object));
      }
      last = object;
    }
  });
  found.path += where;
  return found;
}

}  // namespace lifetime::snapshot
