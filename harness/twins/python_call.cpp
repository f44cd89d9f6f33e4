#include "harness/twins/python_call.hpp"

#include "harness/hosts/python/snapshot/members.hpp"
#include "harness/meters/snapshot/origins.hpp"
#include "harness/twins/objects.hpp"

namespace lifetime::snapshot {
namespace {

std::vector<Address> items_of(Address tuple) {
  std::vector<Address> items(PyTuple_Size(as_object(tuple)));
  for (ssize_t place = 0; Address& item : items)
    item = address_of(PyTuple_GetItem(as_object(tuple), place++));
  return items;
}

std::vector<std::pair<Address, Address>> entries_of(Address dictionary) {
  std::vector<std::pair<Address, Address>> entries;
  PyObject* key = nullptr;
  PyObject* value = nullptr;
  for (ssize_t place = 0;
       dictionary != 0 && PyDict_Next(as_object(dictionary), &place, &key, &value) != 0;)
    entries.emplace_back(address_of(key), address_of(value));
  return entries;
}

/// A suite may define any number of classes, which all count as one for each base.
Address family_of(Address type) {
  Address base = type;
  while (has_flag(base, heap_type) && is_host_code(field_of(base, TypeField::dealloc)))
    base = field_of(base, TypeField::base);
  return base + (base == type ? 0 : 1);
}

std::uint64_t shape_of(Address object, int depth) {
  const Address type = type_of(object);
  std::uint64_t hash = family_of(type);
  const bool is_plain = type == address_of(&PyList_Type) || type == address_of(&PyTuple_Type) ||
                        type == address_of(&PyDict_Type);
  if (depth == 0 || has_flag(type, type_subclass) || (!is_plain && !is_checked_type(type)))
    return hash;
  // Of a native container, only whether it has several items counts.
  int visits = 0;
  look_into(object, [&](Address item) {
    if (is_plain && visits == 0)
      hash = hash * 31 + shape_of(item, is_alone_with_objects() ? depth - 1 : 0);
    return ++visits < (is_plain ? 2 : 4);
  });
  return hash * 31 + visits;
}

}  // namespace

PythonCall::PythonCall(const NativeCall& call) : call_(call), bound_(call.given[0]) {
  const Signature& signature = call.signature;
  const Arguments& given = call.given;
  if (signature.has_tuple) {
    arguments_ = items_of(given[1]);
    if (signature.has_keywords) keywords_ = entries_of(given[2]);
  } else if (signature.vector != 0) {
    const Address* vector = &at<Address>(given[signature.vector]);
    arguments_.assign(vector, vector + length_of_vector(signature, given));
    const Address names = signature.has_keywords ? given[signature.vector + 2] : 0;
    for (const Address name : names == 0 ? std::vector<Address>{} : items_of(names))
      keywords_.emplace_back(name, vector[arguments_.size() + keywords_.size()]);
  } else {
    unsigned chosen = signature.chosen;
    if (signature.is_symmetric && type_of(given[0]) != type_of(given[1])) {
      const bool is_left = is_checked_type(type_of(given[0]));
      chosen = is_left == is_checked_type(type_of(given[1])) ? 0 : is_left ? 0b10 : 0b1;
      if (chosen == 0b1) bound_ = given[1];
    }
    for (std::size_t place = 0; place < 3; ++place) {
      if ((chosen >> place & 1U) == 0 || given[place] == 0) continue;
      places_.push_back(place);
      arguments_.push_back(given[place]);
    }
  }
}

std::vector<Address> PythonCall::objects() const {
  std::vector<Address> all = arguments_;
  if (bound_ != 0) all.insert(all.begin(), bound_);
  for (const auto& [name, value] : keywords_) all.push_back(value);
  return all;
}

std::uint64_t PythonCall::shape() const {
  constexpr std::size_t most_told_apart = 8;
  const std::vector<Address> all = objects();
  std::uint64_t hash = keywords_.size();
  // The name of an attribute selects the code.
  if (const Signature& signature = call_.signature;
      !signature.has_tuple && !signature.is_symmetric &&
      (signature.objects & ~signature.chosen & 0b10) != 0)
    hash = call_.given[1];
  for (const Address object : std::span(all).first(std::min(all.size(), most_told_apart)))
    hash = hash * 0x9e3779b97f4a7c15 + shape_of(object, 2);
  return hash;
}

Address PythonCall::make_with(PyObject* arguments, PyObject* keywords) const {
  const Signature& signature = call_.signature;
  Arguments given = call_.given;
  std::vector<Address> items = items_of(address_of(arguments));
  const auto entries = entries_of(address_of(keywords));
  PyObject* names = nullptr;
  if (signature.has_tuple) {
    given[1] = address_of(arguments);
    if (signature.has_keywords) given[2] = entries.empty() ? 0 : address_of(keywords);
  } else if (signature.vector != 0) {
    given[signature.vector + 1] = items.size();
    names = entries.empty() ? nullptr : PyTuple_New(std::ssize(entries));
    for (ssize_t place = 0; const auto& [name, value] : entries) {
      Py_IncRef(as_object(name));
      PyTuple_SetItem(names, place++, as_object(name));
      items.push_back(value);
    }
    given[signature.vector] = address_of(items.data());
    if (signature.has_keywords) given[signature.vector + 2] = address_of(names);
  } else {
    for (std::size_t i = 0; i < places_.size(); ++i) given[places_[i]] = items.at(i);
  }
  const Address result = call_.make(given);
  Py_DecRef(names);
  return result;
}

}  // namespace lifetime::snapshot
