#include "scenarios/catalogue.hpp"

#include <span>

#include "harness/model/run.hpp"
#include "harness/model/step_parser.hpp"

namespace lifetime {
namespace {

constexpr std::int64_t scenario_schema = 1;

/// A user's own tensors meet every lifecycle but the soak.
const Strings users_groups{"core", "few", "one", "spread"};

/// Only the built-in files have revisions.
enum class Origin : std::uint8_t { built_in, user };

int revision_of(const TomlTable& table, Origin origin) {
  if (origin == Origin::user) return 0;
  return static_cast<int>(table.integer("since", 1, INT32_MAX).value_or(1));
}

Strings with_revision(Strings keys, Origin origin) {
  if (origin == Origin::built_in) keys.emplace_back("since");
  return keys;
}

void read_layout(const TomlTable& table, Tensor& tensor) {
  constexpr std::size_t highest_rank = 256;
  tensor.shape = table.required("shape", table.integers("shape"));
  if (tensor.shape.size() > highest_rank) {
    throw table.error("shape", text("a tensor may have {} axes at most", highest_rank));
  }
  tensor.null_strides = table.boolean("null_strides").value_or(false);
  tensor.strides = table.integers("strides").value_or(compact_strides(tensor.shape));
  if (tensor.strides.size() != tensor.shape.size()) {
    throw table.error("strides", "'strides' needs one number for each axis of 'shape'");
  }
  if (tensor.null_strides && table.has("strides")) {
    throw table.error("strides",
                      "NULL strides mean compact ones; remove 'strides' or 'null_strides'");
  }
  tensor.byte_offset = table.integer("byte_offset", 0, large_blob).value_or(0);
  tensor.misalignment = table.integer("misalignment", 0, 63).value_or(0);
}

Arguments read_arguments(const TomlTable& table, const std::string& name) {
  table.allow_only({"varied"});
  std::vector<Variation> variations;
  for (const std::string& words : table.required("varied", table.strings("varied")))
    variations.push_back(table.at("varied", [&] { return parse_variation(words); }));
  return {name, std::move(variations)};
}

Tensor read_tensor(const TomlTable& table, const std::string& name, Origin origin) {
  table.allow_only(with_revision(
      {"dtype", "shape", "strides", "byte_offset", "misalignment", "device", "major_version",
       "null_strides", "null_data", "null_deleter", "read_only", "groups"},
      origin));
  Tensor tensor{.name = name, .since = revision_of(table, origin)};
  const std::string dtype = table.string("dtype").value_or("float32");
  tensor.dtype = table.at("dtype", [&] { return parse_dtype(dtype); });
  read_layout(table, tensor);
  tensor.device = static_cast<std::int32_t>(table.integer("device", 0, INT32_MAX).value_or(kDLCPU));
  tensor.major_version =
      static_cast<std::uint32_t>(table.integer("major_version", 1, INT32_MAX).value_or(1));
  tensor.null_data = table.boolean("null_data").value_or(false);
  tensor.null_deleter = table.boolean("null_deleter").value_or(false);
  tensor.read_only = table.boolean("read_only").value_or(false);
  tensor.groups =
      table.strings("groups").value_or(origin == Origin::user ? users_groups : Strings{});
  return tensor;
}

Lifecycle read_steps(const TomlTable& table, const Strings& steps) {
  try {
    Lifecycle lifecycle = parse_steps(steps);
    if (lifecycle.holders.empty()) {
      throw table.error("steps",
                        "a lifecycle needs a tensor; begin it with 't = import' or 't = make'");
    }
    return lifecycle;
  } catch (const StepError& error) {
    throw table.error("steps", error.what(), error.step);
  }
}

Strings known_groups(const Catalogue& catalogue) {
  Strings groups{"all"};
  for (const Tensor& tensor : catalogue.tensors) {
    for (const std::string& group : tensor.groups) add_once(groups, group);
  }
  return groups;
}

/// The same steps on memory of the target's own.
Lifecycle producer_twin(Lifecycle lifecycle) {
  lifecycle.name = "own-" + lifecycle.name;
  for (Step& step : lifecycle.steps) {
    if (step.verb == Verb::import_blob)
      step = {.verb = Verb::make, .result = step.result, .tensor = step.tensor};
  }
  return lifecycle;
}

template <class Item>
void add_named(std::vector<Item>& items, Item item, const TomlTable& table) {
  if (!is_plain_name(item.name)) {
    throw table.error("", text("the name '{}' cannot stand in a case id; use letters, digits, '_' "
                               "and '-'",
                               item.name));
  }
  // A later release may come to use a name that a user has chosen.
  std::erase_if(items,
                [&](const Item& other) { return other.name == item.name && other.since > 0; });
  if (find_named(items, item.name)) {
    throw table.error("", text("the name '{}' is used twice; choose another", item.name));
  }
  items.push_back(std::move(item));
}

void add_lifecycle(Catalogue& catalogue, const TomlTable& table, const std::string& name,
                   Origin origin) {
  table.allow_only(with_revision(
      {"schema", "about", "steps", "tensors", "tensor", "loop", "both_roles"}, origin));
  Lifecycle lifecycle = read_steps(table, table.required("steps", table.strings("steps")));
  lifecycle.name = name;
  lifecycle.about = table.string("about").value_or("");
  lifecycle.since = revision_of(table, origin);
  lifecycle.tensors = table.string("tensors").value_or("core");
  lifecycle.is_covered =
      origin == Origin::built_in && contains(Strings{"core", "few", "one"}, lifecycle.tensors);
  if (table.has("tensor") && table.has("tensors")) {
    throw table.error("tensors",
                      "a lifecycle with a [tensor] runs on that alone; remove 'tensors'");
  }
  if (table.has("tensor") && table.table("tensor").has("varied")) {
    lifecycle.arguments = read_arguments(table.table("tensor"), name);
  } else if (table.has("tensor")) {
    Tensor own = read_tensor(table.table("tensor"), name, origin);
    lifecycle.tensors = "of " + name;
    own.groups = {lifecycle.tensors};
    add_named(catalogue.tensors, std::move(own), table);
  }
  if (const Strings groups = known_groups(catalogue); !contains(groups, lifecycle.tensors)) {
    throw table.error("tensors", text("no tensor is in the group '{}'; {}", lifecycle.tensors,
                                      suggestion(lifecycle.tensors, groups)));
  }
  const std::string loop = table.string("loop").value_or("screen");
  if (const Strings loops{"none", "screen", "full", "soak"}; !contains(loops, loop)) {
    throw table.error("loop", text("unknown loop '{}'; {}", loop, suggestion(loop, loops)));
  }
  lifecycle.loop = parse_name<LoopLength>(loop, "loop");
  add_named(catalogue.lifecycles, lifecycle, table);
  if (table.boolean("both_roles").value_or(false) && role_of(lifecycle) == Role::consumer) {
    add_named(catalogue.lifecycles, producer_twin(lifecycle), table);
  }
}

void add_tables(Catalogue& catalogue, const TomlTable& file, Origin origin) {
  const TomlTable tensors = file.table("tensors");
  for (const std::string& name : tensors.keys()) {
    const TomlTable table = tensors.table(name);
    add_named(catalogue.tensors, read_tensor(table, name, origin), table);
  }
  const TomlTable lifecycles = file.table("lifecycles");
  for (const std::string& name : lifecycles.keys()) {
    add_lifecycle(catalogue, lifecycles.table(name), name, origin);
  }
}

}  // namespace

Catalogue load_catalogue(const std::filesystem::path& folder) {
  Catalogue catalogue;
  for (const char* name : {"tensors.toml", "lifecycles.toml"}) {
    add_tables(catalogue, TomlTable::read(folder / name, scenario_schema), Origin::built_in);
  }
  for (const auto& [name, audience] :
       {std::pair("pairs.toml", Audience::pairs), std::pair("checks.toml", Audience::checks)}) {
    const std::size_t before = catalogue.lifecycles.size();
    add_tables(catalogue, TomlTable::read(folder / name, scenario_schema), Origin::built_in);
    for (Lifecycle& lifecycle : std::span(catalogue.lifecycles).subspan(before)) {
      lifecycle.audience = audience;
      lifecycle.is_covered = false;
    }
  }
  catalogue.revision =
      std::max(std::ranges::max(catalogue.tensors, {}, &Tensor::since).since,
               std::ranges::max(catalogue.lifecycles, {}, &Lifecycle::since).since);
  return catalogue;
}

void add_scenarios(Catalogue& catalogue, const TomlTable& file) {
  add_tables(catalogue, file, Origin::user);
}

void add_lifecycle_file(Catalogue& catalogue, const std::filesystem::path& file) {
  std::string name;
  for (const char letter : file.stem().string()) {
    const bool is_plain = is_plain_name({&letter, 1});
    if (is_plain || (!name.empty() && !name.ends_with('-'))) name += is_plain ? letter : '-';
  }
  add_lifecycle(catalogue, TomlTable::read(file, scenario_schema), name.empty() ? "file" : name,
                Origin::user);
}

std::vector<Tensor> users_tensors(const Strings& descriptions) {
  std::vector<Tensor> tensors;
  for (const std::string& description : descriptions) {
    Tensor tensor = parse_tensor(description);
    if (!byte_range(tensor)) {
      throw InputError(text("the tensor '{}' needs extents from 0 up, and {} at most", description,
                            byte_size(largest_blob)));
    }
    tensor.groups = users_groups;
    if (!find_named(tensors, tensor.name)) tensors.push_back(tensor);
  }
  return tensors;
}

}  // namespace lifetime
