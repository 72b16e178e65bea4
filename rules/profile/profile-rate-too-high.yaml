id: profile-rate-too-high
title: Sampling was so frequent that it distorts the profile
severity: warning
subject: profile
any:
  - profile.throttles: {gt: 0}
  - {profile.method: dwarf, profile.rate: {gt: 4000}}
  - profile.rate: {gt: 20000}
measure: profile.rate
message: "{name} was sampled so often that the sampling distorts it"
details:
  - "the rate was {profile.rate} Hz"
  - "the kernel paused sampling {profile.throttles} times"
explain: |
  Each sample interrupts the program, and a stack copy takes much longer than a frame-pointer walk.
  When sampling takes too much of the time, the kernel pauses it, and the profile has gaps.
fix:
  - when: {profile.recorder: simpleperf}
    default: record with -f 1000
  - default: record with -F 1000
