# The compiler does not list what the assembler includes.
$(BUILD)/src/rules/built_in.o: $(RULE_FILES)
