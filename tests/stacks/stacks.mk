# Programs through which the tests compare the unwinder with other tools.
STACK_PRINTERS := $(patsubst %.c,$(BUILD)/%,$(wildcard tests/stacks/print_*.c))

test-programs: $(STACK_PRINTERS)

$(STACK_PRINTERS): %: %.o $(CORE_OBJECTS)
	@$(CC) $(CFLAGS) $(LDFLAGS) -o $@ $^ $(PROJECT_LIBS) $(LDLIBS)

-include $(STACK_PRINTERS:=.d)
