id: profile-stops-at-java
title: Stacks stop at Java code
severity: warning
subject: profile
when:
  cause: java
measure: cause.percent
message: "{cause.percent} of the stacks break at Java code: {cause.where}"
details:
  - "by function: {cause.others}"
explain: |
  Android's runtime keeps no frame records in its interpreter or in the code that it compiles, so a
  frame-pointer walk ends or skips frames there. simpleperf's table unwinder gets through
  interpreted and JIT-compiled Java from Android 9 on; before that, only through code that was
  compiled ahead of time with debug info.
fix:
  - when: {profile.method: dwarf}
    default: "record with simpleperf --app PACKAGE on Android 9 or later; before that, first run: adb shell cmd package compile -f -m speed PACKAGE"
  - default: record with simpleperf --call-graph dwarf
