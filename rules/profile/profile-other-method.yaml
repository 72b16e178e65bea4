id: profile-other-method
title: The recording does not hold what the method named by --for needs
severity: warning
subject: profile
when:
  cause: other-method
measure: cause.percent
message: "{cause.percent} of the samples cannot be graded for {profile.method}: they carry no registers and stack"
explain: |
  To grade another method than the recorded one, stackready unwinds each sample itself. That takes
  the registers and a copy of the stack, which simpleperf drops once it has unwound a sample.
fix: record with --call-graph dwarf, and with simpleperf add --no-unwind
