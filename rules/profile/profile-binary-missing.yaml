id: profile-binary-missing
title: Stacks cannot be judged without a binary that was not given
severity: warning
subject: profile
when:
  cause: binary-missing
measure: cause.percent
message: "{cause.percent} of the stacks cannot be judged without {name}"
details:
  - "it was mapped from {sampled.recorded_path}"
  - "its build id is {sampled.build_id}"
explain: |
  It takes the code to see that a frame-pointer walk skipped a frame, to unwind a copied stack, and
  to tell whether a function without a name is where a thread starts or a signal handler returns.
  Such stacks count neither as whole nor as broken.
fix:
  - when: {profile.method: unknown}
    default: give stackready the {name} that was recorded; or, if the stacks were unwound with tables, say so with --for dwarf
  - when: {sampled.system: true}
    default: copy {sampled.recorded_path} from the device, and give it to stackready
  - default: give stackready the APK or the {name} that was recorded
