# The tests that need a kernel of their own, in a QEMU guest. VM_TESTS names the case files to run.

VM_TESTS ?= $(sort $(wildcard tests/vm/cases/*.bash))

.PHONY: test-vm
test-vm: all $(BUILD)/demo/word-stats
	@$(TEST_ENVIRONMENT) tests/vm/run $(VM_TESTS)
