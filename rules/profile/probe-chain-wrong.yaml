id: probe-chain-wrong
title: Code built with these flags gives wrong stacks
severity: error
subject: profile
when:
  probe.chain_fails: true
message: "with these flags, {probe.whole_percent} of {probe.method} stacks are the true call chain"
details:
  - "true: {probe.true_chain}"
  - "seen: {probe.wrong_chain}"
explain: |
  `probe --cc` builds a workload whose call chain is known, and compares each sampled stack with
  it, frame by frame. Fewer were exactly right than --min-whole asks for.
fix:
  - when: {probe.method: dwarf}
    default: compile with -funwind-tables -fasynchronous-unwind-tables
  - when: {arm32: true, probe.method: fp}
    default: "unwind with tables instead: compile with -funwind-tables, and simpleperf record -g"
  - when: {arm32: true}
    default: compile with -marm -fno-omit-frame-pointer
  - default: compile with -fno-omit-frame-pointer
