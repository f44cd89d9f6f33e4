#include "harness/twins/objects.hpp"

#include <vector>

#include "harness/hosts/python/snapshot/cpython.hpp"
#include "harness/meters/snapshot/fault_guard.hpp"
#include "harness/meters/snapshot/memory.hpp"
#include "harness/meters/snapshot/origins.hpp"

namespace lifetime::snapshot {
namespace {

/// A type is the first of its own method resolution order.
bool is_known_type(Address address) {
  constinit static std::array<Address, 512> recent{};
  Address& known = recent[address / 16 % recent.size()];
  if (address < page_size || address % 8 != 0 || address != untagged(address)) return false;
  if (known == address) return true;
  survives([&] {
    const Address tuple = address_of(&PyTuple_Type);
    const Address order = field_of(address, TypeField::mro);
    if (order >= page_size && type_of(order) == tuple &&
        at<Address>(order + field_of(tuple, TypeField::basic_size)) == address)
      known = address;
  });
  return known == address;
}

bool is_shared_by_all(Address object) {
  const Address type = type_of(object);
  return has_flag(type, type_subclass) || is_subtype(type, address_of(&PyModule_Type)) ||
         type == cpython.function_type;
}

}  // namespace

bool is_object(Address address) {
  bool is_one = false;
  survives([&] { is_one = is_known_type(type_of(address)) && has_count(address); });
  return is_one;
}

Address object_among(std::span<const Address> words, BlockKind kind) {
  if (kind != BlockKind::object) return 0;
  for (Address header = 0; header <= 32 && header + object_header_size() <= words.size_bytes();
       header += 16) {
    const Address object = address_of(words.data()) + header;
    if (is_known_type(type_of(object)) && header_size(type_of(object)) == header) return object;
  }
  return 0;
}

Address object_in(const Block& block) {
  return object_among({&at<Address>(block.start), block.info->size / 8}, block.info->kind);
}

bool is_checked_type(Address type) {
  for (; type != 0; type = field_of(type, TypeField::base)) {
    for (const TypeField field :
         {TypeField::dealloc, TypeField::methods, TypeField::getset, TypeField::create}) {
      if (is_checked_code(field_of(type, field))) return true;
    }
  }
  return false;
}

std::unordered_set<Address> blocks_behind(std::span<const Address> objects) {
  std::unordered_set<Address> found;
  std::vector<Block> pending;
  const auto follow = [&](Address, Address word) {
    const Block block = block_at(word);
    if (!block || !block.info->is_allocated() || block.info->kind == BlockKind::own) return;
    // The collector's links point before the object.
    if (const Address object = object_in(block);
        object != 0 && (word < object || is_shared_by_all(object)))
      return;
    if (found.insert(block.start).second) pending.push_back(block);
  };
  for (const Address object : objects) {
    follow(0, object);
    if (is_tracked(object) || is_shared_by_all(object)) continue;
    survives([&] {
      Memory::for_each_word({object, object + field_of(type_of(object), TypeField::basic_size)},
                            follow);
    });
  }
  while (!pending.empty()) {
    const Block block = pending.back();
    pending.pop_back();
    Memory::for_each_word({block.start, block.start + block.info->size}, follow);
  }
  return found;
}

bool may_be_handle(Address object) {
  const auto is_one = [](Address item) {
    return type_of(item) == address_of(&PyLong_Type) ||
           (type_of(item) == address_of(&PyCapsule_Type) &&
            !PyCapsule_GetDestructor(as_object(item)));
  };
  bool has_one = is_one(object);
  if (type_of(object) == address_of(&PyTuple_Type)) {
    traverse(object, [&](Address item) {
      has_one = has_one || (is_one(item) && (type_of(item) != address_of(&PyLong_Type) ||
                                             pointer_in_int(item + type_offset) != 0));
      return true;
    });
  }
  return has_one;
}

}  // namespace lifetime::snapshot
