# Rewrites the pages that the command itself generates. A test fails while they are out of date.
.PHONY: docs
docs: $(BUILD)/stackready
	$(BUILD)/stackready rules --no-settings --format markdown -o docs/rules.md
	$(PYTHON) man/refresh.py $(BUILD)/stackready man/stackready.1

# Rewrites the output that the pages show after a "$ COMMAND" line, where it has changed.
.PHONY: transcripts
transcripts: $(BUILD)/stackready
	STACKREADY_BUILD=$(BUILD) PYTHONPATH=tests $(PYTHON) -m support.manual
