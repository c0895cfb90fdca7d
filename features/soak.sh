#!/usr/bin/env bash
# Runs the default features in shuffled order: first on a quiet machine, where all must pass with no warning,
# then beside a busy loop on every core, where a scenario may be inconclusive but never fail.
set -euo pipefail
cd "$(dirname "$0")/.."

round() {
  local status=0
  bin/breakertest run --reference --strict --tags 'not @slow' --shuffle --parallel 2 --out "out/soak/$1" "${@:2}" >"out/soak/$1.log" 2>&1 || status=$?
  echo "$1: $(grep -E '[0-9]+ (passed|failed|inconclusive)' "out/soak/$1.log" | tail -n 1)"
  return $status
}
fail() { echo "soak: see out/soak/$1.log" >&2; exit 1; }

mkdir -p out/soak
for i in $(seq "${QUIET_ROUNDS:-10}"); do
  round "quiet-$i" "$@" || fail "quiet-$i"
done

loops=()
trap 'kill "${loops[@]}"' EXIT
for _ in $(seq "$(getconf _NPROCESSORS_ONLN)"); do
  (while :; do :; done) &
  loops+=($!)
done
for i in $(seq "${BUSY_ROUNDS:-3}"); do
  round "busy-$i" "$@" || [ $? = 3 ] || fail "busy-$i"
done
