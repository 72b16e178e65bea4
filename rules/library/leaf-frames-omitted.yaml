id: leaf-frames-omitted
title: Leaf functions keep no frame record
severity: note
subject: library
concerns: [fp, fp-user]
when:
  frames.bare_leaves: {gt: 0}
measure: frames.bare_leaves
message: "with fp, a sample in one of {frames.bare_leaves} frameless leaves of {name} ({abi}) lacks its caller"
explain: |
  A function that calls nothing needs no frame record, and -fno-omit-frame-pointer alone does
  not give it one on most ABIs. A sample taken there shows the leaf and then its caller's caller.
  The rest of the stack is right, so the verdict stays ready.

  GCC leaves out the record of a leaf that needs no stack, whatever the flags.
fix:
  default: compile with -mno-omit-leaf-frame-pointer too
  cmake: add_compile_options(-mno-omit-leaf-frame-pointer)
  ndk-build: APP_CFLAGS += -mno-omit-leaf-frame-pointer
  bazel: build --copt=-mno-omit-leaf-frame-pointer
