#include "harness/meters/snapshot/x86_64.hpp"

#include <algorithm>
#include <cstring>

namespace lifetime::snapshot {
namespace {

using Bytes = std::span<const std::uint8_t>;

template <class Value>
void append(MachineCode& code, Value value) {
  const auto bytes = std::bit_cast<std::array<std::uint8_t, sizeof value>>(value);
  code.insert(code.end(), bytes.begin(), bytes.end());
}

void append(MachineCode& code, std::initializer_list<std::uint8_t> bytes) {
  code.insert(code.end(), bytes);
}

std::int32_t offset_in(Bytes bytes, std::size_t size) {
  if (size == 1) return std::bit_cast<std::int8_t>(bytes[0]);
  std::int32_t offset = 0;
  std::memcpy(&offset, bytes.data(), sizeof offset);
  return offset;
}

struct Operands {
  bool has_mod_rm = false;
  std::size_t immediate = 0;
};

bool is_among(std::uint8_t byte, std::initializer_list<std::uint8_t> bytes) {
  return std::ranges::find(bytes, byte) != bytes.end();
}

/// For the instructions that compilers commonly use. `word` is the size of a full
/// immediate, and `next` the byte after the opcode.
std::optional<Operands> operands_of(std::uint8_t opcode, std::size_t word, bool is_wide,
                                    std::uint8_t next) {
  if (opcode < 0x40 && opcode % 8 < 6)
    return Operands{opcode % 8 < 4, opcode % 8 < 4 ? 0 : opcode % 8 == 4 ? 1 : word};
  if (opcode >> 4U == 5 || is_among(opcode, {0x90, 0x98, 0x99, 0xc3, 0xc9, 0xcc}))
    return Operands{};
  if (opcode >> 4U == 7 || opcode == 0xeb) return Operands{false, 1};
  if (is_among(opcode, {0x68, 0xa9, 0xe8, 0xe9})) return Operands{false, word};
  if ((opcode >= 0x84 && opcode <= 0x8b) || opcode >> 3U == 0xd8 >> 3U ||
      is_among(opcode, {0x63, 0x8d, 0xd0, 0xd1, 0xd3, 0xfe, 0xff}))
    return Operands{true};
  if (is_among(opcode, {0x6b, 0x80, 0x83, 0xc0, 0xc1, 0xc6})) return Operands{true, 1};
  if (is_among(opcode, {0x69, 0x81, 0xc7})) return Operands{true, word};
  if (opcode >> 3U == 0xb0 >> 3U || is_among(opcode, {0x6a, 0xa8})) return Operands{false, 1};
  if (opcode >> 3U == 0xb8 >> 3U) return Operands{false, is_wide ? 8 : word};
  if (is_among(opcode, {0xf6, 0xf7}))
    return Operands{true, (next >> 3U & 7U) > 1 ? 0 : opcode == 0xf6 ? 1 : word};
  return std::nullopt;
}

/// The same for an opcode that follows 0x0f.
std::optional<Operands> operands_of_escaped(std::uint8_t opcode) {
  if (opcode == 0x0b || opcode >> 3U == 0xc8 >> 3U) return Operands{};
  if (opcode >> 4U == 8) return Operands{false, 4};
  if (is_among(opcode, {0x70, 0x71, 0x72, 0x73, 0xba, 0xc2, 0xc4, 0xc5, 0xc6}))
    return Operands{true, 1};
  const bool is_plain = is_among(opcode >> 4U, {1, 4, 5, 6, 9, 0xd, 0xe, 0xf}) ||
                        opcode >> 3U == 0x28 >> 3U ||
                        is_among(opcode, {0x74, 0x75, 0x76, 0x7e, 0x7f, 0xa3, 0xaf, 0xb1, 0xb6,
                                          0xb7, 0xb8, 0xbc, 0xbd, 0xbe, 0xbf, 0xc1});
  return is_plain ? std::optional(Operands{true}) : std::nullopt;
}

struct Instruction {
  std::size_t size = 0;
  /// Where it has an offset from its own end to its operand, or 0.
  std::size_t offset_place = 0;
  /// Where it has the byte that describes its operands, or 0.
  std::size_t mod_rm_place = 0;
  bool is_indirect_call = false;
};

std::optional<Instruction> instruction_in(Bytes code) {
  std::size_t size = 0;
  const auto next = [&] { return size < code.size() ? code[size] : std::uint8_t{0}; };
  const auto take = [&] {
    const std::uint8_t byte = next();
    ++size;
    return byte;
  };
  std::size_t word = 4;
  while (is_among(next(), {0x2e, 0x3e, 0x64, 0x66, 0xf0, 0xf2, 0xf3}))
    word = take() == 0x66 ? 2 : word;
  const bool is_wide = next() >> 4U == 4 && (take() & 8U) != 0;
  const std::uint8_t opcode = take();
  const std::optional<Operands> operands =
      opcode == 0x0f ? operands_of_escaped(take())
                     : operands_of(opcode, is_wide ? 4 : word, is_wide, next());
  if (!operands) return std::nullopt;
  Instruction instruction{.is_indirect_call = opcode == 0xff && (next() >> 4U & 3U) == 1};
  if (operands->has_mod_rm) {
    instruction.mod_rm_place = size;
    const std::uint8_t mod_rm = take();
    const unsigned mode = mod_rm >> 6U;
    const unsigned base = mode != 3 && mod_rm % 8 == 4 ? take() % 8 : mod_rm % 8;
    if (mode == 0 && mod_rm % 8 == 5) instruction.offset_place = size;
    size += mode == 1 ? 1 : mode == 2 || (mode == 0 && base == 5) ? 4 : 0;
  }
  instruction.size = size + operands->immediate;
  // A branch with a prefix would be taken for a plain instruction.
  const bool is_branch = opcode == 0x0f ? !operands->has_mod_rm && operands->immediate != 0
                                        : opcode >> 4U == 7 || is_among(opcode, {0xe8, 0xe9, 0xeb});
  if (instruction.size > code.size() || (is_branch && opcode != code[0])) return std::nullopt;
  return instruction;
}

struct Branch {
  std::size_t size;
  std::int32_t offset;
  /// The opcode of its form with an offset of 32 bits.
  std::array<std::uint8_t, 2> long_form;
};

std::optional<Branch> branch_in(Bytes code) {
  const auto condition = [](unsigned opcode) {
    return static_cast<std::uint8_t>(0x80 | (opcode & 15U));
  };
  if (code.size() >= 2 && code[0] == 0xeb) return Branch{2, offset_in(code.subspan(1), 1), {0xe9}};
  if (code.size() >= 2 && code[0] >> 4U == 7)
    return Branch{2, offset_in(code.subspan(1), 1), {0x0f, condition(code[0])}};
  if (code.size() >= 5 && code[0] == 0xe9) return Branch{5, offset_in(code.subspan(1), 4), {0xe9}};
  if (code.size() >= 6 && code[0] == 0x0f && code[1] >> 4U == 8)
    return Branch{6, offset_in(code.subspan(2), 4), {0x0f, code[1]}};
  return std::nullopt;
}

/// Behind an instruction that is not understood, it tries every byte as the start of one. So it may
/// see a jump that is none, and misses none.
bool jumps_into_entry(Bytes function) {
  bool is_in_step = true;
  for (std::size_t from = 0; from < function.size();) {
    const Bytes rest = function.subspan(from);
    const std::optional<Branch> branch = branch_in(rest);
    if (branch && from + branch->size + branch->offset - 1 < jump_size - 1) return true;
    const std::optional<Instruction> instruction = is_in_step ? instruction_in(rest) : std::nullopt;
    is_in_step = instruction.has_value();
    from += instruction ? instruction->size : 1;
  }
  return false;
}

/// Writes instructions for another place.
class Mover {
 public:
  Mover(Address function, Address place) : function_(function), place_(place) {}

  /// The size of the instruction that it has moved, or 0.
  std::size_t move(Bytes code) {
    const Address from = address_of(code.data());
    if (const std::optional<Branch> branch = branch_in(code)) {
      code_.push_back(branch->long_form[0]);
      if (branch->long_form[0] == 0x0f) code_.push_back(branch->long_form[1]);
      return reach(from + branch->size + branch->offset, 0) ? branch->size : 0;
    }
    // A call returns into the function itself, which has the tables for unwinding.
    if (code.size() >= 5 && code[0] == 0xe8) {
      push(from + 5);
      code_.push_back(0xe9);
      return reach(from + 5 + offset_in(code.subspan(1), 4), 0) ? 5 : 0;
    }
    return move_plain(code);
  }

  MachineCode finish(Address rest) {
    const MachineCode jump = jump_code(place_ + code_.size(), rest);
    code_.insert(code_.end(), jump.begin(), jump.end());
    return std::move(code_);
  }

 private:
  std::size_t move_plain(Bytes code) {
    const std::optional<Instruction> instruction = instruction_in(code);
    if (!instruction) return 0;
    const Bytes whole = code.first(instruction->size);
    if (instruction->is_indirect_call) {
      // An operand with an index byte may be on the stack, which the push moves.
      if (whole[instruction->mod_rm_place] % 8 == 4 || !returns_behind_entry(whole)) return 0;
      push(address_of(whole.data()) + whole.size());
    }
    const std::size_t start = code_.size();
    const std::size_t place = instruction->offset_place;
    const Bytes head = place == 0 ? whole : whole.first(place);
    code_.insert(code_.end(), head.begin(), head.end());
    if (instruction->is_indirect_call) code_[start + instruction->mod_rm_place] += 0x10;  // jmp
    if (place == 0) return whole.size();
    const Bytes tail = whole.subspan(place + 4);
    const Address operand =
        address_of(code.data()) + whole.size() + offset_in(code.subspan(place), 4);
    if (!reach(operand, tail.size())) return 0;
    code_.insert(code_.end(), tail.begin(), tail.end());
    return whole.size();
  }

  bool returns_behind_entry(Bytes call) const {
    return address_of(call.data()) + call.size() >= function_ + jump_size;
  }

  /// Appends the offset to `target`, in an instruction that has so many more bytes.
  bool reach(Address target, std::size_t more) {
    const auto offset = static_cast<std::int64_t>(target - (place_ + code_.size() + 4 + more));
    append(code_, static_cast<std::int32_t>(offset));
    return offset == static_cast<std::int32_t>(offset);
  }

  void push(Address value) {
    code_.push_back(0x68);  // push LOW
    append(code_, static_cast<std::uint32_t>(value));
    append(code_, {0xc7, 0x44, 0x24, 0x04});  // mov dword [rsp+4], HIGH
    append(code_, static_cast<std::uint32_t>(value >> 32U));
  }

  Address function_;
  Address place_;
  MachineCode code_;
};

}  // namespace

MachineCode jump_code(Address from, Address to) {
  MachineCode code{0xe9};
  append(code, static_cast<std::int32_t>(to - from - jump_size));
  return code;
}

std::optional<MachineCode> moved_entry(Bytes function, Address place) {
  if (function.size() < jump_size || jumps_into_entry(function)) return std::nullopt;
  Mover mover(address_of(function.data()), place);
  std::size_t moved = 0;
  while (moved < jump_size) {
    const std::size_t size = mover.move(function.subspan(moved));
    if (size == 0) return std::nullopt;
    moved += size;
  }
  return mover.finish(address_of(function.data()) + moved);
}

std::set<Address> only_stored_to(Bytes code, Address start, std::set<Address> variables) {
  std::set<Address> stored;
  // Every use has an offset from the end of its instruction, behind such a byte.
  for (std::size_t place = 3; place + 4 <= code.size() && !variables.empty(); ++place) {
    if ((code[place - 1] & 0xc7U) != 5) continue;
    const Address operand = start + place + 4 + offset_in(code.subspan(place), 4);
    const std::uint8_t opcode = code[place - 2];
    if (code[place - 3] >> 3U == 0x48 >> 3U && is_among(opcode, {0x89, 0xc7})) {
      if (const Address target = operand + (opcode == 0xc7 ? 4 : 0); variables.contains(target))
        stored.insert(target);
      continue;
    }
    // Up to four bytes of an immediate may follow.
    variables.erase(variables.lower_bound(operand - 7), variables.upper_bound(operand + 4));
  }
  std::erase_if(stored, [&](Address variable) { return !variables.contains(variable); });
  return stored;
}

MachineCode gate_code(Range inside, Address wrapper, Address context) {
  MachineCode code;
  append(code, {0x50, 0x48, 0xb8});  // push rax; mov rax, -START
  append(code, -inside.start);
  append(code, {0x48, 0x03, 0x44, 0x24, 0x08});  // add rax, RETURN ADDRESS
  append(code, {0x48, 0x3d});                    // cmp rax, SIZE
  append(code, static_cast<std::uint32_t>(std::min<Address>(inside.end - inside.start, INT32_MAX)));
  append(code, {0x58, 0x72, 24});  // pop rax; jb BEHIND
  append(code, {0x49, 0xb9});      // mov r9, CONTEXT
  append(code, context);
  append(code, {0xff, 0x25, 0, 0, 0, 0});  // jmp [rip]
  append(code, wrapper);
  return code;
}

[[gnu::naked]] void wipe_stack_down_to(Address) {
  asm("mov %rsp, %rcx; sub %rdi, %rcx; xor %eax, %eax; rep stosb; ret");
}

}  // namespace lifetime::snapshot
