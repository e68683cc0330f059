#!/usr/bin/env bash
# Checks the limits of the parts in docs/architecture.md. It fails if:
# - a file includes from a folder that comes later in `order` than its own;
# - the report or the command includes more of the guard than its account: a plain build has none;
# - the loader or the report can call a helper that a confined process must not;
# - the report can ask a driver;
# - the guard's policy can start a child or log, or calls the system.
set -euo pipefail
cd "$(dirname "$0")/.."
order='base os loader/api loader/linker loader/dispatch loader/driver loader/settings loader/discovery'
order+=' loader loader/exports guard/os guard/child guard/policy guard/cache guard/rehearsal guard'
order+=' explain/messages explain command trace'
grep -rHE '^#include "' src trace | awk -F '[:"]' -v order="$order" '
  # The longest listed folder that holds the file.
  function folder(path) {
    sub(/^src\//, "", path)
    while (sub(/\/[^\/]*$/, "", path) && !(path in rank)) continue
    return path
  }
  BEGIN { for (at = split(order, names, " "); at > 0; --at) rank[names[at]] = at }
  $3 == "build_config.h" || $3 == "cleat/cleat.h" || $3 ~ /^vendors\/.*\.def$/ || $3 == "trace_constants.inc" { next }
  {
    from = folder($1)
    to = $3 == "guard/account.h" ? "guard/os" : folder($3)  # plain values, for every part of the guard
    # The command keeps links where the guard keeps its cache.
    is_shared = from == "command" && ($3 == "guard/cache/places.h" || $3 == "guard/os/private_folder.h")
    is_account = from ~ /^(explain|command)/ && $3 == "guard/account.h"
    reaches_guard = to ~ /^guard/ && from !~ /^guard/ && !is_shared && !is_account
    may_be_confined = from ~ /^(loader|explain)/
  }
  may_be_confined && $3 == "os/unconfined.h" ||
  from ~ /^explain/ && $3 == "loader/driver/query.h" ||
  from == "guard/policy" && (to == "guard/child" && $3 != "guard/child/report.h" || $3 == "base/log.h") ||
  !(from in rank) || !(to in rank) || rank[to] > rank[from] || reaches_guard {
    print $1 " may not include " $3
    failed = 1
  }
  END { exit failed }'
if grep -rnE 'os::[a-z_]+\(|\b(file_clock|watch_file|log)\([^)]*\)[;,)]' src/guard/policy; then
  echo "The policy may not call the system. Give it the answer as a fact."
  exit 1
fi
