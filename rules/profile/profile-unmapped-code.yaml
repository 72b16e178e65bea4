id: profile-unmapped-code
title: Samples lie outside all the code that the recording knows of
severity: warning
subject: profile
when:
  cause: unmapped-code
measure: cause.percent
message: "{cause.percent} of the samples were taken at an address where the recording knows of no code"
explain: |
  A recorder learns of each library from a record that the kernel sends when it is mapped, or from
  `/proc/PID/maps`. If that record is lost with a full buffer, or the recorder may not read the
  maps, samples in the library can be neither named nor unwound.
fix: record with a larger buffer (-m 1024), and as a user who may read the process's /proc/PID/maps
