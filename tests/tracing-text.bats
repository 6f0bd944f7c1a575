#!/usr/bin/env bats

load helpers/common

@test "the tracer's settings and statistics, and Speed Select's power domains, are parsed" {
    "$UNIT/tracer_text"
}
