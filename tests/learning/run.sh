#!/bin/sh
# Corrects five sentences of a new phrasing in a chat, learns them, and scores thirty variants with other names and dates.
# Fails if under 80% of the variants come out right. The learned model is left in HOME/models/1.
#
# usage: tests/learning/run.sh BINARY NEW_HOME [--model DIR]
set -eu
here=$(dirname "$0") attendant=$1 home=$2
shift 2
[ ! -e "$home" ] || { echo "$home exists already" >&2; exit 2; }

"$attendant" --home "$home" "$@" run "$here/corrections.txt" >/dev/null
before=$("$attendant" --home "$home" "$@" eval "$here/unseen.jsonl")
"$attendant" --home "$home" "$@" learn
after=$("$attendant" --home "$home" eval "$here/unseen.jsonl" --errors)

printf '\nUnseen variants, before:\n%s\n\nAfter:\n%s\n' "$before" "$after"
echo "$after" | awk '/^exact match/ { good = $3 + 0 >= 80 } END { exit !good }'
