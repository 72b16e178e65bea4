# The measurements that the docs quote. Each NAME-tables target also rewrites them there.
FLOOR := $(BUILD)/tests/bench/floor
MEASURE = STACKREADY_BUILD=$(BUILD) PYTHONPATH=tests $(PYTHON) -m
# Only the rows whose names match this regular expression: make bench ROWS=libnode
ROWS ?=

.PHONY: bench bench-tables accuracy accuracy-tables bench-setup
bench-setup:
	@.ci/install build test bench
	@$(MAKE) --no-print-directory all $(FLOOR)

bench: bench-setup
	@$(MEASURE) bench.speed --rows '$(ROWS)'
bench-tables: bench-setup
	@$(MEASURE) bench.speed --write
accuracy: bench-setup
	@$(MEASURE) bench.accuracy
accuracy-tables: bench-setup
	@$(MEASURE) bench.accuracy --write

$(FLOOR): %: %.o $(BUILD)/libstackready.a
	@$(CC) $(CFLAGS) $(LDFLAGS) -o $@ $^ $(PROJECT_LIBS) $(LDLIBS)

-include $(FLOOR).d
