id: profile-depth-limit
title: Stacks are cut at the limit on their number of frames
severity: warning
subject: profile
when:
  cause: depth-limit
measure: cause.percent
message: "{cause.percent} of the stacks are cut at the limit on their depth"
explain: |
  The kernel's walk stops after `kernel.perf_event_max_stack` frames, 127 by default, which its own
  frames count toward. simpleperf's unwinder stops after 512. Deep recursion reaches both.
fix:
  - when: {profile.method: dwarf}
    default: "record with --call-graph fp after: sysctl -w kernel.perf_event_max_stack=1024"
  - default: sysctl -w kernel.perf_event_max_stack=1024
