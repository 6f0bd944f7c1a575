# Builds for aarch64 into build/aarch64/bin/, and runs there what qemu-user can.

.PHONY: aarch64 test-cross
aarch64:
	@$(MAKE) --no-print-directory CC=aarch64-linux-gnu-gcc AR=aarch64-linux-gnu-ar \
	    BUILD=build/aarch64 BIN=build/aarch64/bin all

test-cross: aarch64 all
	@$(TEST_ENVIRONMENT) tests/run tests/cross
