#include "harness/twins/processor.hpp"

asm(R"(
  .pushsection .text
  .globl lifetime_own_call, lifetime_own_call_return
  .hidden lifetime_own_call, lifetime_own_call_return
  .type lifetime_own_call, @function
lifetime_own_call:
  .cfi_startproc
  mov %rdi, %rax
  mov %rsi, %rdi
  mov %rdx, %rsi
  mov %rcx, %rdx
  mov %r8, %r10
  mov %r9, %r8
  syscall
lifetime_own_call_return:
  ret
  .cfi_endproc
  .popsection
)");
