id: profile-stops-at-jit
title: Stacks stop at code that was made at run time
severity: warning
subject: profile
when:
  cause: jit
measure: cause.percent
message: "{cause.percent} of the stacks stop at code that was made at run time: {cause.where}"
details:
  - "{profile.better}"
explain: |
  A JIT compiler's code lies in no file, so it has unwind entries only if the runtime hands them to
  the profiler, as Android's does to simpleperf. Most other runtimes keep frame records instead,
  some only when asked.
fix:
  - when: {profile.method: dwarf}
    default: for Java, record with simpleperf --app PACKAGE; for other runtimes, record with --call-graph fp
  - default: for Java on Android, record with --call-graph dwarf; on a JVM, run with -XX:+PreserveFramePointer
