# `make` builds into bin/ and never installs anything; `make deps` provides what it needs.
VERSION := $(shell sed -n 's/.*KERNELTOOLS_VERSION "\(.*\)"/\1/p' lib/version.h)

.DEFAULT_GOAL := all
.DELETE_ON_ERROR:

ifneq ($(and $(filter deps,$(MAKECMDGOALS)),$(filter-out deps,$(MAKECMDGOALS))),)
# How to link depends on what is installed, so the other goals get a fresh make afterwards.
OTHER_GOALS := $(filter-out deps,$(MAKECMDGOALS))
.PHONY: deps after-deps $(OTHER_GOALS)
$(OTHER_GOALS): after-deps ; @:
after-deps: deps
	@$(MAKE) --no-print-directory $(if $(filter -j%,$(MAKEFLAGS)),,-j$$(nproc)) $(OTHER_GOALS)
else
include mk/build.mk $(filter-out mk/build.mk,$(wildcard mk/*.mk))
endif

.PHONY: deps
deps:
	@scripts/install-deps $(filter-out deps,$(MAKECMDGOALS))
