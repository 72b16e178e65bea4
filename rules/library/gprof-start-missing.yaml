id: gprof-start-missing
title: Nothing calls monstartup
severity: warning
subject: library
breaks: [gprof]
when:
  gprof.starts: false
  gprof.mangled: {known: false}
message: "{name} ({abi}) is built with -pg, but nothing calls monstartup"
explain: |
  A library has no start-up code that turns gprof on. Without the call, no time or calls are
  recorded.
fix:
  - when: {android: false}
    default: link the program with -pg
  - default: call monstartup("{name}") when the library starts, as in JNI_OnLoad
