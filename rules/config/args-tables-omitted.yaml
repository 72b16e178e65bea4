id: args-tables-omitted
title: The flags give no unwind tables
severity: error
subject: config
breaks: [dwarf]
when:
  args.tables: none
  args.audited: false
mild_when:
  - args.tables_missing: {lt: 10}
  - args.android: false
    args.debug: {in: [lines, full]}
at: args.tables_cause
measure: args.tables_missing
message: the flags give no unwind tables
details:
  - "{args.tables_cause}"
explain: |
  simpleperf -g and Perfetto unwind with .eh_frame or .ARM.exidx, and stop at the first function
  that has no entry. With -g the compiler writes .debug_frame in their place, but stripping
  removes it.

  On 32-bit ARM the compilers emit no tables unless asked; the NDK's build files ask.
fix:
  - default: "{args.tables_fix}"
  - default: compile with -funwind-tables
    cmake: "add_compile_options(-funwind-tables)  # above the targets"
    ndk-build: APP_CFLAGS += -funwind-tables
    gradle: externalNativeBuild.cmake {{ cFlags "-funwind-tables"; cppFlags "-funwind-tables" }}
    gradle-kts: externalNativeBuild.cmake {{ cFlags("-funwind-tables"); cppFlags("-funwind-tables") }}
    bazel: build --copt=-funwind-tables
    gn: exclude_unwind_tables = false
    gyp: add release_unwind_tables=1 to GYP_DEFINES
    cargo: add "-C", "force-unwind-tables=yes" to the rustflags that apply, in .cargo/config.toml
    mozconfig: export CFLAGS="$CFLAGS -funwind-tables" CXXFLAGS="$CXXFLAGS -funwind-tables"
