#pragma once

#include <ucontext.h>

#include <array>

#include "harness/meters/snapshot/observed.hpp"

// All that twins know of x86-64.

namespace lifetime::snapshot {

/// The walls let every system call pass that is made here. An error is a negative number.
extern "C" long lifetime_own_call(long number, long first = 0, long second = 0, long third = 0,
                                  long fourth = 0, long fifth = 0);
/// Where the kernel sees those calls come from.
extern "C" const char lifetime_own_call_return[];

inline long as_argument(const void* pointer) { return static_cast<long>(address_of(pointer)); }

/// A thread that a signal has interrupted.
class Interrupted {
 public:
  explicit Interrupted(void* context) : context_(*static_cast<ucontext_t*>(context)) {}

  Address instruction() const { return static_cast<Address>(at_register(REG_RIP)); }
  bool was_writing() const { return (at_register(REG_ERR) & 2) != 0; }
  sigset_t& blocked_signals() const { return context_.uc_sigmask; }

  /// With it, each instruction ends in SIGTRAP.
  void set_stepping(bool is_on) const {
    constexpr greg_t trap_flag = 0x100;
    at_register(REG_EFL) = (at_register(REG_EFL) & ~trap_flag) | (is_on ? trap_flag : 0);
  }

  /// Of a system call, from 0.
  long argument(std::size_t place) const {
    return at_register(std::array{REG_RDI, REG_RSI, REG_RDX, REG_R10}.at(place));
  }
  void set_result(long result) const { at_register(REG_RAX) = result; }

  /// After a call through a bad pointer there is no code to unwind from.
  void return_from_call() const {
    at_register(REG_RIP) = at<greg_t>(static_cast<Address>(at_register(REG_RSP))) - 1;
    at_register(REG_RSP) += sizeof(greg_t);
  }

 private:
  greg_t& at_register(int name) const { return context_.uc_mcontext.gregs[name]; }

  ucontext_t& context_;
};

}  // namespace lifetime::snapshot
