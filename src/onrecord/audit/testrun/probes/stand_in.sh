# Stands in for a program on PATH: asks it for a report if it is about to run tests, and otherwise just starts it.
# `name` is the program's name, and `program` its real path. No runner is left to stop at its first failure, since
# an old failure would then hide every new one.

[ -n "${ONRECORD_REPORTS:-}" ] || exec "$program" "$@"

# The real program may be a version manager's launcher, which looks for the next one of its name on PATH.
leave_path() {
  case :$PATH: in *:"$ONRECORD_STAND_INS":*)
    PATH=${PATH%%"$ONRECORD_STAND_INS":*}${PATH#*"$ONRECORD_STAND_INS":} ;;
  esac
}

take_up() {
  report=$(mktemp "$ONRECORD_REPORTS/XXXXXXXX") && mv "$report" "$report.$1"
  report=$report.$1
  unset ONRECORD_REPORTS
  leave_path
}

# A launcher that finds this stand-in again, and not the real program, would start it for ever.
if [ "${ONRECORD_STARTED:-}" = "$$ $name" ]; then
  leave_path
  exec "$program" "$@"
fi
export ONRECORD_STARTED="$$ $name"

start_python() {
  case :${PYTHONPATH:-}: in
    *:"$ONRECORD_PROBES":*) ;;
    *) export PYTHONPATH="$ONRECORD_PROBES${PYTHONPATH:+:$PYTHONPATH}" ;;
  esac
  exec "$program" "$@"
}

start_node() {
  case ${1:-} in -* | */tsx | */tsx/dist/cli.mjs)
    case " $* " in *" --test "*) "$program" --test-reporter=tap --version >/dev/null 2>&1 && run_node_test "$@" ;; esac ;;
  esac
  case ${NODE_OPTIONS:-} in
    *node_preload.cjs*) ;;
    *) export NODE_OPTIONS="--require \"$ONRECORD_PROBES/node_preload.cjs\" ${NODE_OPTIONS:-}" ;;
  esac
  exec "$program" "$@"
}

# Node pairs reporters with destinations in order, and fills in a missing one only when there is a single reporter.
run_node_test() {
  take_up events
  case " $* ${NODE_OPTIONS:-}" in
    *" --test-reporter-destination"*) usual= ;;
    *" --test-reporter"*) usual=--test-reporter-destination=stdout ;;
    *) usual="--test-reporter=spec --test-reporter-destination=stdout" ;;
  esac
  export ONRECORD_REPORT="$report"
  for word; do
    shift
    set -- "$@" "$word"
    if [ "$word" = --test ]; then
      set -- "$@" "--test-reporter=$ONRECORD_PROBES/node_reporter.cjs" --test-reporter-destination=stdout $usual
    fi
  done
  exec "$program" "$@"
}

start_go() {
  [ "${1:-}" = test ] || exec "$program" "$@"
  case " $* " in *" -c "* | *" -list"* | *" -h "* | *" -n "*) exec "$program" "$@" ;; esac
  take_up go
  shift
  asked_for_json=
  for word; do
    shift
    case $word in
      -json | --json | -json=true) asked_for_json=yes ;;
      -failfast | --failfast) ;;
      *) set -- "$@" "$word" ;;
    esac
  done
  "$program" test -json "$@" >"$report" 2>"$report.errors"
  status=$?
  if [ -n "$asked_for_json" ]; then cat "$report"; else print_go_output <"$report"; fi
  tee -a "$report" <"$report.errors" >&2 # before Go 1.24, only this says why a package does not build
  exit $status
}

print_go_output() {
  sed -e '/^{/!b' -e '/"Output":"/!d' -e '/"Output":"=== /d' -e 's/^.*"Output":"//' -e 's/\(\\n\)\{0,1\}"\(,"[A-Za-z]*":[^:]*\)*}$//' \
    -e 's/\\t/	/g' -e 's/\\"/"/g' -e 's/\\u003c/</g' -e 's/\\u003e/>/g' -e 's/\\u0026/\&/g' -e 's/\\\\/\\/g'
}

# Stable Rust has no JSON report, so its line for each test is kept. --quiet would turn those lines into dots.
start_cargo() {
  case ${1:-}:${2:-} in test:* | t:* | +*:test | -*:test) ;; *) exec "$program" "$@" ;; esac
  case " $* " in *" --no-run "* | *" --list "* | *" --help "*) exec "$program" "$@" ;; esac
  take_up cargo
  added=
  for word; do
    shift
    case $word in -q | --quiet | --no-fail-fast) continue ;; esac
    set -- "$@" "$word"
    case $added:$word in :test | :t) added=yes && set -- "$@" --no-fail-fast ;; esac
  done
  { CARGO_TERM_QUIET=false "$program" "$@" 2>&1; echo $? >"$report.status"; } | tee "$report"
  exit "$(cat "$report.status")"
}

case $name in
  node) start_node "$@" ;;
  go) start_go "$@" ;;
  cargo) start_cargo "$@" ;;
  *) start_python "$@" ;;
esac
