# clang-tidy needs the build's flags, so .ci/lint calls it through `make tidy/FILE`.
LLVM_SUFFIX ?= -19
TIDY_FLAGS = $(PROJECT_CFLAGS)

tidy/%: % FORCE | $(BUILD)/generated/commands.def $(BUILD)/generated/readers.def \
		$(BUILD)/generated/rules.def
	@report=$$(clang-tidy$(LLVM_SUFFIX) --quiet $< -- $(TIDY_FLAGS) 2>&1) || \
		{ echo "$$report"; exit 1; }
