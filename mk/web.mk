# Linters for the JavaScript. They come from `npm ci`; building needs none of them.

JS_FILES = $(filter %.js %.mjs,$(FILES))

.PHONY: lint-js
lint: lint-js

lint-js:
	@test -z "$(JS_FILES)" || test -d node_modules || \
	    { echo "error: eslint and tsc are not installed: run 'npm ci'" >&2; exit 1; }
	@$(if $(JS_FILES),node_modules/.bin/eslint --no-warn-ignored $(JS_FILES))
	@$(if $(filter views/assets/%,$(JS_FILES)),node_modules/.bin/tsc)
