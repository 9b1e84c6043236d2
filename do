#!/bin/sh
# Runs bisect-perf, its tests or its linters from this clone. It needs Python 3.11 or later, and sets up .venv.
#   ./do bisect-perf ARGUMENTS    ./do test [PYTEST ARGUMENTS]    ./do lint
set -eu
root=$(cd "$(dirname "$0")" && pwd)
venv=$root/.venv

# install EXTRAS: does nothing until pyproject.toml changes.
install() {
  cmp -s "$root/pyproject.toml" "$venv/installed$1" && return
  recent='import sys; sys.exit(sys.version_info < (3, 11))'
  if ! { [ -x "$venv/bin/pip" ] && "$venv/bin/python" -c "$recent"; }; then
    "${PYTHON:-python3}" -c "$recent" || { echo "It needs Python 3.11 or later: set PYTHON to one." >&2; exit 2; }
    "${PYTHON:-python3}" -m venv --clear "$venv"
  fi
  echo "Installing bisect-perf$1 in $venv" >&2
  "$venv/bin/pip" install --quiet --disable-pip-version-check --editable "$root$1"
  cp "$root/pyproject.toml" "$venv/installed$1"
}

task=${1:-}
[ $# = 0 ] || shift
case $task in
  bisect-perf)
    install ""
    exec "$venv/bin/bisect-perf" "$@"
    ;;
  test)
    install "[test]"
    cd "$root"
    unset PYTHONDONTWRITEBYTECODE  # Many tests start bisect-perf anew, and each would compile it again.
    PATH=$venv/bin:$PATH exec pytest --numprocesses auto --dist worksteal "$@"
    ;;
  lint)
    install "[test,lint]"
    cd "$root"
    PATH=$venv/bin:$PATH
    ruff check
    ruff format --check
    mypy
    lint-imports
    ;;
  *)
    echo "usage: ./do bisect-perf ARGUMENTS | test [PYTEST ARGUMENTS] | lint" >&2
    exit 2
    ;;
esac
