#!/usr/bin/env bats
load helpers/common

@test "every fuzz target survives its corpus" {
    enter_scratch
    for target in "$ROOT"/tests/fuzz/*.c; do
        name=$(basename "$target" .c)
        inputs=("$ROOT/tests/fuzz/corpus/$name"/*)
        run -0 --separate-stderr "$BUILD/tests/fuzz/$name-replay" "${inputs[@]}"
        assert_contains "$output" "replayed ${#inputs[@]}"
    done
}
