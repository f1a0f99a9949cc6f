#!/usr/bin/env bash
# ./dev run [FLAGS]: the daemon. Without cache counters: on stand-in events, with demo workloads.
set -euo pipefail
. scripts/common.sh

build release llc-exporter llc-load
sudo=()
((EUID == 0)) || sudo=(sudo)
# Events of the user's own choosing, and flags that measure nothing, are never replaced.
if [[ " $* " =~ \ (--events\.|--config\.check|--help|-h\ |--version) ]] ||
  as_root build/llc-exporter check >/dev/null; then
  exec "${sudo[@]}" build/llc-exporter "$@"
fi
say "this machine's cache counters cannot be used (build/llc-exporter check says why)"
exec "${sudo[@]}" scripts/demo.sh "$@"
