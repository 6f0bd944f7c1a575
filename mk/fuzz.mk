# Fuzzing: every tests/fuzz/NAME.c is a libFuzzer target, with its seeds and the inputs that once
# broke it in tests/fuzz/corpus/NAME/. `make test` replays those. New finds go to build/fuzz/.

FUZZ_TARGETS := $(patsubst tests/fuzz/%.c,%,$(wildcard tests/fuzz/*.c))
FUZZERS ?= $(FUZZ_TARGETS)
FUZZ_SECONDS ?= 600
REPLAYERS := $(FUZZ_TARGETS:%=$(BUILD)/tests/fuzz/%-replay)

test-programs: $(REPLAYERS)

$(REPLAYERS): %-replay: %.o $(BUILD)/tests/helpers/replay.o $(ARCHIVE)
	@$(LINK) $^ $(LIBS) -o $@

$(FUZZ_TARGETS:%=$(BUILD)/tests/fuzz/%): %: %.o $(ARCHIVE)
	@$(LINK) -fsanitize=fuzzer $^ $(LIBS) -o $@

.PHONY: fuzz
fuzz:
	@$(MAKE) --no-print-directory CC=clang BUILD=build/fuzz $(FUZZERS:%=run-fuzzer-%) \
	    VARIANT_FLAGS='-O1 -fsanitize=fuzzer-no-link,address,undefined -fno-sanitize-recover=all'

run-fuzzer-%: $(BUILD)/tests/fuzz/%
	@mkdir -p $(BUILD)/corpus/$*
	@$< -max_total_time=$(FUZZ_SECONDS) -timeout=25 -close_fd_mask=3 -max_len=32768 \
	    -artifact_prefix=$(BUILD)/$*- $(BUILD)/corpus/$* tests/fuzz/corpus/$* >$(BUILD)/$*.log 2>&1 || \
	    { tail -n 60 $(BUILD)/$*.log; exit 1; }
	@echo "$*: $$(tail -n 1 $(BUILD)/$*.log)"
