#!/usr/bin/env bash
# Tries a built SkyFollower in an empty folder: `bash lib/release/smoke.sh /path/to/skyfollower`.
set -euo pipefail
skyfollower=("$@")
feed_port=${SMOKE_FEED_PORT:-18005}
console_port=${SMOKE_CONSOLE_PORT:-18090}
folder=$(mktemp -d)
started=()
trap '[[ ${#started[@]} -eq 0 ]] || kill "${started[@]}" || true; wait; rm -rf "$folder"' EXIT
cd "$folder"

"${skyfollower[@]}" simulate --aircraft 5 --duration 60 --time-records --output sky.beast
"${skyfollower[@]}" import --threads 2 sky.beast
test "$("${skyfollower[@]}" flights --json | wc -l)" -ge 5
# Under an emulator the agent could not start its instances, which are programs for the emulated machine.
if [[ -n ${SMOKE_IMPORT_ONLY:-} ]]; then
  echo "The import passed."
  exit 0
fi

"${skyfollower[@]}" install --root node --role all-in-one --run-with systemd --non-interactive --no-check \
  --receiver-sources "127.0.0.1:$feed_port:1090" --http-port "$console_port" --agent-port 0
test -s node/program/skyfollower.js
"${skyfollower[@]}" simulate --aircraft 5 --port "$feed_port" &
started+=($!)
"${skyfollower[@]}" agent --root node &
started+=($!)

until [[ $(curl -fs "http://127.0.0.1:$console_port/api/aircraft/live") == *icao_hex* ]]; do
  if ((SECONDS > 180)); then
    echo "error: no aircraft was tracked" >&2
    exit 1
  fi
  sleep 0.2
done
[[ $(curl -fsS "http://127.0.0.1:$console_port/") == *"<script"* ]]
"${skyfollower[@]}" doctor --root node
echo "The smoke test passed."
