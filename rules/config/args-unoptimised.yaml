id: args-unoptimised
title: The code is not optimised
severity: warning
subject: config
concerns: [fp, fp-user, dwarf, gprof, callgrind]
when:
  args.optimised: false
at: args.optimised_cause
message: the code is not optimised, so its profile will mislead
details:
  - "{args.optimised_cause}"
explain: |
  At -O0 nothing is inlined and every variable lives in memory. The stacks are whole, but the time
  goes to accessors and copies that a release build does not have.
fix:
  - default: "{args.optimised_fix}"
  - default: compile with -O2
    cmake: configure with -DCMAKE_BUILD_TYPE=RelWithDebInfo
    ndk-build: "APP_OPTIM := release"
    gradle: profile a build type that is not debuggable, such as one made with initWith release
    gradle-kts: profile a build type that is not debuggable, such as one made with initWith(getByName("release"))
    gn: is_debug = false
    gyp: build out/Release
    bazel: "build -c opt  # in place of any other -c"
    cargo: build with --release, or set opt-level = 3 in the profile
    mozconfig: ac_add_options --enable-optimize
