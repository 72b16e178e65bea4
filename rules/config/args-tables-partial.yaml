id: args-tables-partial
title: Only functions that may throw get unwind tables
severity: warning
subject: config
degrades: [dwarf]
when:
  args.tables: exceptions
  args.audited: false
at: args.tables_cause
message: only functions that an exception may pass through will have unwind tables
details:
  - "{args.tables_cause}"
explain: |
  Without -funwind-tables, the compiler leaves out the entry of each function that cannot throw.
  A stack ends at the first of those.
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
