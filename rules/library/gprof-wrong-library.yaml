id: gprof-wrong-library
title: monstartup is given another name than the library's
severity: warning
subject: library
breaks: [gprof]
when:
  gprof.target_is_this: false
message: "monstartup is given \"{gprof.target}\", which is not the name of {name} ({abi})"
explain: |
  The profiler covers the one library whose line in /proc/self/maps ends with that name. If there
  is none, it gives up. If it is another library, this one's time is not counted.
fix:
  - when: {gprof.target_exists: true}
    default: call monstartup("{name}") to profile this library, or build it without -pg
  - default: there is no such library, so call monstartup("{name}")
