id: args-conflict
title: The build system will refuse these settings
severity: error
subject: config
when:
  remark.kind: conflict
at: remark.kind
message: "{remark.setting}: {remark.reason}"
explain: |
  The settings cannot be used together, so the build stops before it compiles anything.
fix: "{remark.advice}"
