id: args-frames-omitted
title: The flags omit frame pointers
severity: error
subject: config
breaks: [fp, fp-user]
when:
  args.frames: omitted
  args.audited: false
  args.pg_conflict: {known: false}
  args.kernel_walks: {in: ["yes", unknown]}
mild_when:
  args.frames_omitted: {lt: 10}
at: args.frames_cause
measure: args.frames_omitted
message: the flags omit frame pointers
details:
  - "{args.frames_cause}"
  - "in {args.frames_sources}"
explain: |
  A frame-pointer walk skips the caller of each function without a frame record, or stops there.

  Of -fomit-frame-pointer and -fno-omit-frame-pointer, the last on the command line wins. A flag
  that overrides yours must be changed where it is written, since one that you add for the whole
  project comes before it.
fix:
  - default: "{args.frames_fix}"
  - default: compile with -fno-omit-frame-pointer
    cmake: "add_compile_options(-fno-omit-frame-pointer)  # above the targets"
    ndk-build: APP_CFLAGS += -fno-omit-frame-pointer
    gradle: externalNativeBuild.cmake {{ cFlags "-fno-omit-frame-pointer"; cppFlags "-fno-omit-frame-pointer" }}
    gradle-kts: externalNativeBuild.cmake {{ cFlags("-fno-omit-frame-pointer"); cppFlags("-fno-omit-frame-pointer") }}
    bazel: build --copt=-fno-omit-frame-pointer
    gn: enable_profiling = true
    gyp: add profiling=1 profiling_full_stack_frames=1 to GYP_DEFINES
    cargo: add "-C", "force-frame-pointers=yes" to the rustflags that apply, in .cargo/config.toml
    mozconfig: ac_add_options --enable-profiling
