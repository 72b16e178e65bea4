# Rewrites the pages that the command itself generates. A test fails while they are out of date.
.PHONY: docs
docs: $(BUILD)/stackready
	$(BUILD)/stackready rules --no-settings --format markdown -o docs/rules.md
