id: profile-wrong-unwind-entry
title: An unwind entry leads to a frame that cannot be the caller
severity: warning
subject: profile
when:
  cause: wrong-unwind-entry
measure: cause.percent
message: "{cause.percent} of the stacks go astray at {cause.where}: unwinding does not lead to a caller"
details:
  - "by function: {cause.others}"
  - "{profile.better}"
explain: |
  The function has an entry, but following it gives an address that is not just after a call,
  a call that leads elsewhere, or the same frame again and again.

  `.ARM.exidx`, and `.eh_frame` from `-funwind-tables` alone, describe only a function's body, so
  samples in its prologue and epilogue go wrong. Assembly that moves the stack pointer without a
  `.cfi_*` directive does the same throughout.
fix:
  - when: {arm32: true}
    default: compile with -g and record with the unstripped library on the device, so that its .debug_frame is used
  - default: compile with -fasynchronous-unwind-tables, and check the .cfi_* directives of any assembly
