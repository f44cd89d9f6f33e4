#include "harness/hosts/python/snapshot/sightings.hpp"

#include <filesystem>

#include "harness/hosts/python/snapshot/border.hpp"
#include "harness/hosts/python/snapshot/cpython.hpp"
#include "harness/hosts/python/snapshot/lines.hpp"
#include "harness/meters/snapshot/fault_guard.hpp"
#include "harness/meters/snapshot/memory_map.hpp"
#include "harness/meters/snapshot/origins.hpp"

namespace lifetime::snapshot {
namespace {

/// Its name as a module, or as a module's global. The module that was imported last is the
/// likeliest to be the user's.
std::string global_name_of(Address object) {
  std::string as_module;
  std::string as_global;
  for_each_named(PyImport_GetModuleDict(), [&](Address module_name, Address module) {
    if (module == object && as_module.empty()) as_module = letters_of(module_name);
    if (!is_subtype(type_of(module), address_of(&PyModule_Type))) return;
    for_each_named(PyModule_GetDict(as_object(module)), [&](Address name, Address value) {
      if (value == object) as_global = letters_of(module_name) + "." + letters_of(name);
    });
  });
  return as_module.empty() ? as_global : as_module;
}

}  // namespace

Sightings::Sightings(Circumstances given)
    : circumstances(std::move(given)), modules_(loaded_modules()) {}

std::string Sightings::frame_at(Address code) const {
  for (const LoadedModule& module : modules_) {
    if (!module.holds(&at<char>(code))) continue;
    std::error_code unknown;
    return text("{}+{:x}",
                module.file().empty()
                    ? std::filesystem::read_symlink("/proc/self/exe", unknown).string()
                    : module.file(),
                code - module.base());
  }
  return text("?+{:x}", code);
}

void Sightings::add_stack(Sighting& sighting, const char* title, std::uint32_t origin) const {
  Stack stack{title};
  for (const Address frame : origin_numbered(origin).frames) {
    // A return address can already belong to the next line.
    if (frame != 0) stack.frames.push_back(frame_at(frame - 1));
  }
  const std::uint32_t call = origin_numbered(origin).call;
  // The function has jumped to the allocator, and left no frame.
  if (stack.frames.empty() && call != 0) stack.frames = {frame_at(function_numbered(call).code)};
  const Strings& lines = frames_of_line(origin_numbered(origin).line);
  stack.frames.insert(stack.frames.end(), lines.begin(), lines.end());
  if (!stack.frames.empty()) sighting.stacks.push_back(std::move(stack));
}

Sighting& Sightings::at_origin(Sight kind, Period period, std::uint32_t origin, const char* title) {
  const auto [place, is_new] = found_.try_emplace({period, kind, 0, origin}, Sighting{kind});
  if (is_new) {
    if (const std::uint32_t call = origin_numbered(origin).call)
      place->second.function = function_numbered(call).name;
    add_stack(place->second, title, origin);
  }
  return place->second;
}

Sighting& Sightings::in_call(Sight kind, Period period, std::uint32_t function) {
  const auto [place, is_new] = found_.try_emplace({period, kind, 1, function});
  if (is_new) {
    const NativeFunction& called = function_numbered(function);
    place->second = {.kind = kind,
                     .function = called.name,
                     .stacks = {{function_title, {frame_at(called.code)}}}};
  }
  return place->second;
}

Sighting& Sightings::of_type(Sight kind, Period period, Address type) {
  const Sighting first{
      .kind = kind,
      .function = name_of_type(type),
      .stacks = {{function_title, {frame_at(field_of(type, TypeField::dealloc))}}}};
  return found_.try_emplace({period, kind, 3, type}, first).first->second;
}

Sighting* Sightings::in_period(Sight kind, Period period, Address object) {
  const auto calls = circumstances.native_periods.find(period);
  if (calls == circumstances.native_periods.end()) return nullptr;
  const auto [place, is_new] =
      found_.try_emplace({period, kind, 2, object == 0 ? 0 : type_of(object)});
  if (is_new) {
    place->second = {
        .kind = kind,
        .link = circumstances.has_other_extensions ? Link::test_among_others : Link::test,
        .function = calls->second == 0 ? "" : function_numbered(calls->second).name};
  }
  return &place->second;
}

void Sightings::add_held(Sight kind, const std::vector<Period>& periods, std::uint32_t origin,
                         std::int64_t count, std::int64_t bytes) {
  Sighting sighting{.kind = kind, .count = count, .bytes = bytes};
  if (const std::uint32_t call = origin_numbered(origin).call)
    sighting.function = function_numbered(call).name;
  add_stack(sighting, allocation_title, origin);
  held_.push_back({periods, std::move(sighting)});
}

bool Sightings::is_foreign(Address object) const {
  const Address type = has_flag(type_of(object), type_subclass) ? object : type_of(object);
  const Address code = field_of(type, TypeField::dealloc);
  return std::ranges::any_of(std::array{object, type, code}, [&](Address part) {
    return !is_host_code(part) && !is_checked_code(part) && !own_module().holds(part) &&
           std::ranges::any_of(modules_, [&](auto& one) { return one.holds(&at<char>(part)); });
  });
}

bool Sightings::is_dependencys_own(Address object, Address code) const {
  return circumstances.checks_dependencies &&
         std::ranges::any_of(modules_, [&](const LoadedModule& module) {
           return module.holds(&at<char>(object)) && module.holds(&at<char>(code)) &&
                  std::string_view(module.file()).find("-packages/") != std::string_view::npos;
         });
}

std::vector<Range> Sightings::other_modules() const {
  std::vector<Range> ranges;
  for (const LoadedModule& module : modules_) {
    const auto [start, end] = module.extent();
    if (!is_host_code(start)) ranges.push_back({start, page_ceiling(end)});
  }
  std::ranges::sort(ranges, {}, &Range::start);
  return ranges;
}

std::vector<PeriodSighting> Sightings::take() {
  std::vector<PeriodSighting> all = std::move(held_);
  for (auto& [key, sighting] : found_) all.push_back({{std::get<0>(key)}, std::move(sighting)});
  return all;
}

std::string describe_object(Address object, bool with_name) {
  constexpr std::array constant_names{"None", "True", "False", "NotImplemented"};
  if (const auto* constant = std::ranges::find(cpython.constants, object);
      constant != cpython.constants.end())
    return constant_names.at(constant - cpython.constants.begin());
  const Address type = type_of(object);
  if (has_flag(type, type_subclass)) return text("the type {}", name_of_type(object));
  std::string name;
  if (with_name) survives([&] { name = global_name_of(object); });
  if (name.empty()) return text("an object of type {}", name_of_type(type));
  return type == address_of(&PyModule_Type) ? "the module " + name
                                            : text("{} ({})", name, name_of_type(type));
}

}  // namespace lifetime::snapshot
