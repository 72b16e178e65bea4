id: symbols-other-build-id
title: The symbol file has the same code but another build id
severity: error
subject: library
when:
  symbols.relation: same_code
message: "the symbols for {name} ({abi}) have the same code but another build id, so profilers refuse them"
details:
  - "{symbols.path}: {symbols.reason}"
explain: |
  The two files come from separate links, perhaps with other debug flags or paths. The names would
  be right, but profilers pair files by build id and leave this library without any.
fix: take the package and the symbols from the same link
