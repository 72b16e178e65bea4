# A program that prints what the ELF and DWARF readers see, to compare with binutils and LLVM.
test-programs: $(BUILD)/tests/elf/inspect

$(BUILD)/tests/elf/inspect: $(BUILD)/tests/elf/inspect.o $(BUILD)/libstackready.a
	@$(CC) $(CFLAGS) $(LDFLAGS) -o $@ $^ $(PROJECT_LIBS) $(LDLIBS)

-include $(BUILD)/tests/elf/inspect.d
