# Profiles a small bundled workload into demo-run/.

# Optimised, its leaf functions would have no frame, and their callers would be missing from stacks.
$(BUILD)/demo/word-stats: demo/word_stats.c
	@mkdir -p $(@D)
	@$(CC) $(PROJECT_CPPFLAGS) $(WARNINGS) -O0 -g $< -o $@

test-programs: $(BUILD)/demo/word-stats

DEMO_FOLDER ?= demo-run

.PHONY: demo
demo: all $(BUILD)/demo/word-stats
	@demo/run $(BIN) $(BUILD)/demo "$(DEMO_FOLDER)"
