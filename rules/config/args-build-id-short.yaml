id: args-build-id-short
title: The link gives a short build id
severity: note
subject: config
when:
  args.build_id: short
  args.audited: false
at: args.build_id_cause
message: lld will make a build id of 8 bytes, which some tools refuse
details:
  - "{args.build_id_cause}"
explain: |
  lld's plain --build-id is a fast 8-byte hash. Some debuggers and symbol servers accept only 16 or
  20 bytes.
fix:
  - default: "{args.build_id_fix}"
  - default: link with -Wl,--build-id=sha1
    cmake: "add_link_options(-Wl,--build-id=sha1)  # above the targets"
    ndk-build: APP_LDFLAGS += -Wl,--build-id=sha1
    gradle: externalNativeBuild.cmake {{ arguments "-DCMAKE_SHARED_LINKER_FLAGS=-Wl,--build-id=sha1" }}
    gradle-kts: externalNativeBuild.cmake {{ arguments("-DCMAKE_SHARED_LINKER_FLAGS=-Wl,--build-id=sha1") }}
    gn: ldflags += [ "-Wl,--build-id=sha1" ] in the library's target
    bazel: build --linkopt=-Wl,--build-id=sha1
    cargo: add "-C", "link-arg=-Wl,--build-id=sha1" to the rustflags that apply, in .cargo/config.toml
    mozconfig: export LDFLAGS="$LDFLAGS -Wl,--build-id=sha1"
