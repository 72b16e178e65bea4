id: args-exidx-displaced
title: lld's default layout will defeat Android's EXIDX unwinder
severity: error
subject: config
breaks: [dwarf]
when:
  args.rosegment: "yes"
  args.android: true
  arm32: true
  args.audited: false
at: args.rosegment_cause
message: lld will lay out the unwind tables so that simpleperf misreads them
details:
  - "{args.rosegment_cause}"
explain: |
  lld puts .ARM.exidx in a read-only segment before the code. Android's unwinder assumes that both
  lie at one distance from their file offsets, and looks up the wrong entry. Nearly every stack
  then has one frame. The NDK's build files pass --no-rosegment only below API level 30.
fix:
  - default: "{args.rosegment_fix}"
  - default: link with -Wl,--no-rosegment
    cmake: "add_link_options(-Wl,--no-rosegment)  # above the targets"
    ndk-build: APP_LDFLAGS += -Wl,--no-rosegment
    gradle: externalNativeBuild.cmake {{ arguments "-DCMAKE_SHARED_LINKER_FLAGS=-Wl,--no-rosegment" }}
    gradle-kts: externalNativeBuild.cmake {{ arguments("-DCMAKE_SHARED_LINKER_FLAGS=-Wl,--no-rosegment") }}
    gn: ldflags += [ "-Wl,--no-rosegment" ] in the library's target
    bazel: build --linkopt=-Wl,--no-rosegment
    cargo: add "-C", "link-arg=-Wl,--no-rosegment" to the rustflags that apply, in .cargo/config.toml
    mozconfig: export LDFLAGS="$LDFLAGS -Wl,--no-rosegment"
