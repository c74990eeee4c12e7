# Runs a test command so that each runner that it reaches, however indirectly, writes a report.
#
#   start.sh SHELL COMMAND
#
# ONRECORD_PROBES is this folder, and ONRECORD_REPORTS an empty one for the reports. A runner that takes up the work
# unsets ONRECORD_REPORTS, so that a runner started by one of its tests is not mistaken for the project's.

shell=$1 command=$2

if [ -n "${ONRECORD_JUNIT:-}" ]; then
  pattern=$ONRECORD_JUNIT reports=$ONRECORD_REPORTS
  unset ONRECORD_JUNIT ONRECORD_REPORTS
  shopt -s globstar 2>/dev/null
  IFS= # the pattern is expanded, and never split
  rm -f -- $pattern 2>/dev/null # one that was committed says nothing of this run
  "$shell" -c "$command"
  status=$? number=0
  for file in $pattern; do
    number=$((number + 1))
    [ -f "$file" ] && cp -- "$file" "$reports/$number.junit"
  done
  exit $status
fi

export ONRECORD_TEST_ROOT="$PWD"
export PYTHONPATH="$ONRECORD_PROBES${PYTHONPATH:+:$PYTHONPATH}"

# tox passes on only the variables that it is told to. Its two kinds of settings file name the table differently.
passed=pass_env+=PYTHONPATH,ONRECORD_REPORTS,ONRECORD_TEST_ROOT
export TOX_OVERRIDE="${TOX_OVERRIDE:+$TOX_OVERRIDE;}testenv.$passed;env_run_base.$passed;tool.tox.env_run_base.$passed"

# A command that sets PYTHONPATH and names the venv's python passes every stand-in below.
if [ -n "${ONRECORD_OWN_VENV:-}" ]; then
  for folder in "$ONRECORD_OWN_VENV"/lib/python*/site-packages; do
    echo "import sys; '$ONRECORD_PROBES' in sys.path or sys.path.insert(0, '$ONRECORD_PROBES')" >"$folder/onrecord-probe.pth"
  done 2>/dev/null
fi

mkdir "$ONRECORD_REPORTS/bin"
written=
for name in python python3 pytest uv node go cargo; do
  if program=$(command -v "$name"); then
    case $program in *\'* | [!/]*) continue ;; esac
    printf "#!/bin/sh\nname=%s program='%s'\n. '%s/stand_in.sh'\n" "$name" "$program" "$ONRECORD_PROBES" >"$ONRECORD_REPORTS/bin/$name"
    written=yes
  fi
done
[ -n "$written" ] && chmod +x "$ONRECORD_REPORTS"/bin/*
ONRECORD_STAND_INS=$ONRECORD_REPORTS/bin
export ONRECORD_STAND_INS PATH="$ONRECORD_STAND_INS:$PATH"

exec "$shell" -c "$command"
