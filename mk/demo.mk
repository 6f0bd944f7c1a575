# Profiles a small bundled workload into demo-run/.

$(BUILD)/demo/word-stats: demo/word_stats.c
	@mkdir -p $(@D)
	@$(CC) $(PROJECT_CPPFLAGS) $(WARNINGS) -O1 -g -fno-inline -fno-omit-frame-pointer $< -o $@

test-programs: $(BUILD)/demo/word-stats

DEMO_FOLDER ?= demo-run

.PHONY: demo
demo: all $(BUILD)/demo/word-stats
	@demo/run $(BIN) $(BUILD)/demo "$(DEMO_FOLDER)"
