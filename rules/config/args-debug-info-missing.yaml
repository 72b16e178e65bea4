id: args-debug-info-missing
title: The flags give no debug info
severity: note
subject: config
when:
  args.debug: none
  args.audited: false
at: args.debug_cause
message: the flags give no debug info, so a profile will have function names but no source lines
details:
  - "{args.debug_cause}"
explain: |
  Without line tables, inlined code is counted to its caller. Debug info does not change the code,
  and is stripped from what ships.
fix:
  - default: "{args.debug_fix}"
  - default: compile with -g
    cmake: "add_compile_options(-g)  # above the targets"
    ndk-build: APP_CFLAGS += -g
    gradle: externalNativeBuild.cmake {{ cFlags "-g"; cppFlags "-g" }}
    gradle-kts: externalNativeBuild.cmake {{ cFlags("-g"); cppFlags("-g") }}
    bazel: build --copt=-g
    gn: symbol_level = 1
    gyp: remove fastbuild from GYP_DEFINES
    cargo: set debug = "line-tables-only" in the profile
    mozconfig: ac_add_options --enable-debug-symbols
