id: probe-perf-denied
title: The device refuses perf_event_open
severity: warning
subject: profile
when:
  probe.perf_refusal: {known: true}
message: "{probe.perf_refusal}, so the workload sampled itself through SIGPROF"
details:
  - "fp is not measured, and simpleperf and Perfetto cannot sample here either"
explain: |
  Profilers ask the kernel for samples through perf_event_open. Where that is refused, only a
  process that samples itself gets any, so `probe` can still measure fp-user and dwarf on its own
  workloads, but not the kernel's walk, and no other process.

  `probe` changes no setting of the device. On Android, the one below lasts until the next boot.
fix:
  - default: "{probe.perf_remedy}"
  - default: use a kernel and a security policy that allow perf_event_open
