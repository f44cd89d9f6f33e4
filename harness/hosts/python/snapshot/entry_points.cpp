#include "harness/hosts/python/snapshot/entry_points.hpp"

#include <dlfcn.h>
#include <link.h>

#include <algorithm>
#include <mutex>
#include <span>
#include <unordered_map>
#include <unordered_set>

#include "harness/hosts/python/snapshot/api_results.hpp"
#include "harness/hosts/python/snapshot/border.hpp"
#include "harness/hosts/python/snapshot/count_log.hpp"
#include "harness/hosts/python/snapshot/cpython.hpp"
#include "harness/meters/snapshot/memory_map.hpp"
#include "harness/meters/snapshot/origins.hpp"

namespace lifetime::snapshot {
namespace {

struct KnownCode {
  std::vector<std::pair<Range, std::string>> modules;
  /// Modules, by their states.
  std::unordered_map<Address, Identity> states;
  /// Types, and the definitions of functions.
  std::unordered_set<Address> seen;
};

struct Slot {
  Address offset;
  const char* name;
  Signature signature;
};

constexpr Signature unary{0b1};
constexpr Signature binary{.objects = 0b11, .chosen = 0b10};
constexpr Signature ternary{.objects = 0b111, .chosen = 0b110};
constexpr Signature operation{.objects = 0b11, .chosen = 0b10, .is_symmetric = true};
constexpr Signature power{.objects = 0b111, .chosen = 0b10, .is_symmetric = true};
constexpr Signature inquiry{0b1, false};
constexpr Signature binary_procedure{.objects = 0b11, .returns_object = false, .chosen = 0b10};
constexpr Signature ternary_procedure{.objects = 0b111, .returns_object = false, .chosen = 0b110};
constexpr Signature assignment{.objects = 0b101, .returns_object = false, .chosen = 0b100};
constexpr Signature tuple_call{.objects = 0b111, .has_keywords = true, .has_tuple = true};
constexpr Signature vectorcall{.vector = 1, .has_keywords = true};
constexpr Signature ending{.objects = 0, .returns_object = false, .is_ordinary = false};
constexpr Signature buffer_call{.returns_object = false, .is_ordinary = false};

constexpr auto type_slots = std::to_array<Slot>({
    {48,
     "tp_dealloc",
     {.objects = 0, .returns_object = false, .is_dealloc = true, .is_ordinary = false}},
    {64, "__getattr__", unary},
    {72, "__setattr__", assignment},
    {88, "__repr__", unary},
    {120, "__hash__", {.returns_object = false, .returns_hash = true}},
    {128, "__call__", tuple_call},
    {136, "__str__", unary},
    {144, "__getattribute__", {.objects = 0b11}},
    {152, "__setattr__", {.objects = 0b111, .returns_object = false, .chosen = 0b100}},
    {192, "tp_clear", ending},
    {200, "tp_richcompare", binary},
    {216, "__iter__", unary},
    {224, "__next__", {.may_end = true}},
    {272, "__get__", ternary},
    {280, "__set__", ternary_procedure},
    {296,
     "__init__",
     {.objects = 0b111, .returns_object = false, .has_keywords = true, .has_tuple = true}},
    {312, "__new__", tuple_call},
    {392, "__del__", ending},
    {400, "__new__", vectorcall},
});

constexpr auto number_slots = std::to_array<Slot>({
    {0, "__add__", operation},        {8, "__sub__", operation},
    {16, "__mul__", operation},       {24, "__mod__", operation},
    {32, "__divmod__", operation},    {40, "__pow__", power},
    {48, "__neg__", unary},           {56, "__pos__", unary},
    {64, "__abs__", unary},           {72, "__bool__", inquiry},
    {80, "__invert__", unary},        {88, "__lshift__", operation},
    {96, "__rshift__", operation},    {104, "__and__", operation},
    {112, "__xor__", operation},      {120, "__or__", operation},
    {128, "__int__", unary},          {144, "__float__", unary},
    {152, "__iadd__", binary},        {160, "__isub__", binary},
    {168, "__imul__", binary},        {176, "__imod__", binary},
    {184, "__ipow__", ternary},       {192, "__ilshift__", binary},
    {200, "__irshift__", binary},     {208, "__iand__", binary},
    {216, "__ixor__", binary},        {224, "__ior__", binary},
    {232, "__floordiv__", operation}, {240, "__truediv__", operation},
    {248, "__ifloordiv__", binary},   {256, "__itruediv__", binary},
    {264, "__index__", unary},        {272, "__matmul__", operation},
    {280, "__imatmul__", binary},
});

constexpr auto sequence_slots = std::to_array<Slot>({
    {0, "__len__", inquiry},
    {8, "__add__", binary},
    {16, "__mul__", unary},
    {24, "__getitem__", unary},
    {40, "__setitem__", assignment},
    {56, "__contains__", binary_procedure},
    {64, "__iadd__", binary},
    {72, "__imul__", unary},
});

constexpr auto mapping_slots = std::to_array<Slot>(
    {{0, "__len__", inquiry}, {8, "__getitem__", binary}, {16, "__setitem__", ternary_procedure}});
constexpr auto async_slots = std::to_array<Slot>(
    {{0, "__await__", unary}, {8, "__aiter__", unary}, {16, "__anext__", unary}});
constexpr auto buffer_slots =
    std::to_array<Slot>({{0, "__buffer__", buffer_call}, {8, "__release_buffer__", buffer_call}});

struct GetSetDef {
  const char* name;
  Address get, set, doc, closure;
};

Signature signature_of(const PyMethodDef& method) {
  constexpr int keywords = 0x2;
  constexpr int no_arguments = 0x4;
  constexpr int one_argument = 0x8;
  constexpr int fastcall = 0x80;
  constexpr int takes_class = 0x200;
  if ((method.flags & no_arguments) != 0) return unary;
  const bool has_keywords = (method.flags & keywords) != 0;
  if ((method.flags & one_argument) != 0) return binary;
  if ((method.flags & fastcall) == 0)
    return has_keywords ? tuple_call : Signature{.objects = 0b11, .has_tuple = true};
  return {.vector = (method.flags & takes_class) != 0 ? std::uint8_t{2} : std::uint8_t{1},
          .has_keywords = has_keywords};
}

Address& code_of(const PyMethodDef& method) { return at<Address>(address_of(&method.function)); }

bool is_first_sight(Address thing) {
  const std::scoped_lock locked(records_lock);
  return lasting<KnownCode>().seen.insert(thing).second;
}

void check_library_around(Address address, const std::string& name) {
  const Range module = module_around(address);
  if (!module.holds(address) || is_host_code(address) || is_checked_code(address)) return;
  add_checked_code(module);
  watch_api_results(module);
  const std::scoped_lock locked(records_lock);
  lasting<KnownCode>().modules.emplace_back(module, name);
}

bool is_builtin_function(Address object) {
  return is_subtype(type_of(object), address_of(&PyCFunction_Type));
}

/// Calls `visit` with each slot, method and getter: its pointer, name, signature and selector.
template <class Visit>
void for_each_entry_point(Address type, Visit visit) {
  const auto visit_slots = [&](Address table, std::span<const Slot> slots) {
    for (const Slot& slot : table == 0 ? std::span<const Slot>{} : slots)
      visit(at<Address>(table + slot.offset), slot.name, slot.signature, 0);
  };
  visit_slots(type + cpython.extra_header, type_slots);
  visit_slots(field_of(type, TypeField::as_mapping), mapping_slots);
  visit_slots(field_of(type, TypeField::as_number), number_slots);
  visit_slots(field_of(type, TypeField::as_sequence), sequence_slots);
  visit_slots(field_of(type, TypeField::as_async), async_slots);
  visit_slots(field_of(type, TypeField::as_buffer), buffer_slots);
  for (const auto* method = std::bit_cast<const PyMethodDef*>(field_of(type, TypeField::methods));
       method && method->name; ++method) {
    visit(code_of(*method), method->name, signature_of(*method), 0);
  }
  for (auto* member = std::bit_cast<GetSetDef*>(field_of(type, TypeField::getset));
       member && member->name; ++member) {
    visit(member->get, member->name, Signature{.selector = 1}, member->closure);
    visit(member->set, member->name,
          Signature{.objects = 0b11, .returns_object = false, .selector = 2, .chosen = 0b10},
          member->closure);
  }
}

/// Whether it only holds the functions that it stands for.
bool is_wrapper(Address object) {
  constexpr auto names = std::to_array<std::string_view>(
      {"staticmethod", "classmethod", "instancemethod", "property"});
  for (Address type = type_of(object); type != 0; type = field_of(type, TypeField::base)) {
    if (std::ranges::find(names, std::string_view(name_of_type(type))) != names.end())
      return can_traverse(object);
  }
  return false;
}

template <class Name>
void wrap_callable(Address object, Name name) {
  const Address type = type_of(object);
  if (is_builtin_function(object)) {
    const auto& method = at<PyMethodDef>(definition_of(object));
    if (is_checked_code(address_of(method.function)))
      wrap(code_of(method), signature_of(method), name(), receiver_of(object));
    return;
  }
  if (has_flag(type, type_subclass)) return;
  if (Address& call = field_of(type, TypeField::call); is_checked_code(call))
    wrap(call, tuple_call, name(), object);
  if (!has_flag(type, has_vectorcall)) return;
  auto& call = at<Address>(object + field_of(type, TypeField::vectorcall_offset));
  if (is_checked_code(call))
    wrap(call, {.vector = 1, .has_keywords = true, .is_dispatcher = true}, name(), object);
}

}  // namespace

bool check_extension(const std::string& file, const std::string& name, Address module) {
  void* handle = dlopen(file.c_str(), RTLD_LAZY | RTLD_NOLOAD);
  link_map* library = nullptr;
  if (!handle || dlinfo(handle, RTLD_DI_LINKMAP, static_cast<void*>(&library)) != 0) return false;
  check_library_around(address_of(library->l_ld), name);
  if (!is_subtype(type_of(module), address_of(&PyModule_Type))) return true;
  // The file may only forward to a larger library, which then has the module's definition.
  check_library_around(address_of(PyModule_GetDef(as_object(module))), name);
  if (const Address state = address_of(PyModule_GetState(as_object(module)))) {
    const std::scoped_lock locked(records_lock);
    lasting<KnownCode>().states[state] = identity_of(module);
  }
  return true;
}

Address module_with_state(Address state) {
  const auto& states = lasting<KnownCode>().states;
  const auto found = states.find(state);
  return found != states.end() && found->second.is_alive() ? Address{found->second.address} : 0;
}

std::string module_name_at(Address code) {
  for (const auto& [module, name] : lasting<KnownCode>().modules) {
    if (module.holds(code)) return name;
  }
  return "";
}

bool has_checked_code(Address type) {
  bool has_any = false;
  for_each_entry_point(type, [&](Address code, const char*, const Signature&, Address) {
    has_any = has_any || is_checked_code(code);
  });
  return has_any;
}

void wrap_type(Address type, const std::string& name) {
  for_each_entry_point(
      type, [&](Address& code, const char* member, const Signature& signature, Address selector) {
        if (is_checked_code(code))
          wrap(code, signature, name + "." + member, selector,
               signature.is_dealloc && has_flag(type, heap_type));
      });
}

void wrap_members(Address dictionary, const std::string& owner) {
  for_each_named(as_object(dictionary), [&](Address key, Address member) {
    const auto name = [&] { return owner + "." + letters_of(key); };
    if (!is_wrapper(member)) return wrap_callable(member, name);
    traverse(member, [&](Address function) {
      wrap_callable(function, name);
      return true;
    });
  });
}

void wrap_foreign_calls(Address type, const std::string& name) {
  wrap(field_of(type, TypeField::call), tuple_call, name);
}

void wrap_what_is_new_in(Address result) {
  const Address type = type_of(result);
  if (is_checked_code(field_of(type, TypeField::dealloc)) || has_flag(type, heap_type)) {
    if (is_first_sight(type)) wrap_type(type, name_of_type(type));
  } else if (type == address_of(&PyCFunction_Type) && is_first_sight(definition_of(result))) {
    const auto& method = at<PyMethodDef>(definition_of(result));
    Address& code = code_of(method);
    if (is_checked_code(code))
      wrap(code, signature_of(method), module_name_at(code) + "." + method.name);
  }
}

}  // namespace lifetime::snapshot
