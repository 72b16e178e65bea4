id: profile-unchecked
title: Pasted stacks were judged by their names alone
severity: warning
subject: profile
when:
  profile.unchecked: true
message: "stacks count as whole because they reach a root, but a skipped frame would not show"
explain: |
  A frame-pointer walk drops the caller of each function without a frame record, and the stack
  still reaches `main`. Only the code shows that. Text does not say how its stacks were taken.
fix: give stackready the binaries that ran, and if possible the perf.data itself
