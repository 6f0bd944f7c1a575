# Tests. TESTS names the bats files to run.
#   tests/unit/NAME.c       linked with our code, as $(BUILD)/tests/unit/NAME
#   tests/programs/NAME.c   a workload or stand-in on its own, as $(BUILD)/tests/programs/NAME

TESTS ?= tests
UNIT_TESTS := $(patsubst %.c,$(BUILD)/%,$(wildcard tests/unit/*.c))
TEST_PROGRAMS := $(patsubst %.c,$(BUILD)/%,$(wildcard tests/programs/*.c))
TEST_ENVIRONMENT = KT_BIN=$(abspath $(BIN)) KT_BUILD=$(abspath $(BUILD)) KT_SANITIZE=$(SANITIZE)

$(UNIT_TESTS): %: %.o $(ARCHIVE)
	@$(LINK) $^ $(LIBS) -o $@

$(TEST_PROGRAMS): $(BUILD)/%: %.c
	@mkdir -p $(@D)
	@$(CC) $(PROJECT_CPPFLAGS) $(WARNINGS) -O1 -g -fno-omit-frame-pointer -pthread -MMD $< -lm -o $@

.PHONY: test test-programs
test-programs: all $(UNIT_TESTS) $(TEST_PROGRAMS)

test: test-programs
	@$(TEST_ENVIRONMENT) tests/run $(TESTS)
