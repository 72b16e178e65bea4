id: profile-symbols-missing
title: Samples lie in functions that have no name
severity: warning
subject: profile
when:
  sampled.unnamed_percent: {ge: 1}
unless:
  - sampled.symbols: {known: true}
  - {sampled.system: true, sampled.unnamed_percent: {lt: 10}}
measure: sampled.unnamed_percent
message: "{sampled.unnamed_percent} of the samples lie in functions of {name} that have no name"
details:
  - "its build id is {sampled.build_id}"
explain: |
  A stripped library names only what it exports. Profilers show the rest as addresses, or under
  the nearest exported name. The unstripped copy from the same build has all the names.
fix:
  - when: {sampled.system: true}
    default: install the system's debug symbols for {name}
  - default: pass the unstripped {name} with --symbols; `stackready symfs` arranges it for the profiler
