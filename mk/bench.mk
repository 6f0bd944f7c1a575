# Speed and memory targets. BENCHES names the scripts to run; docs/performance.md explains them.

BENCHES ?= $(wildcard bench/*.sh)

.PHONY: bench
bench: test-programs
	@missed=0; for script in $(BENCHES); do \
	    echo "== $$script"; $(TEST_ENVIRONMENT) $$script || missed=1; \
	done; exit $$missed
