# shellcheck shell=bash
# What scripts/test and .ci/run share. Source it from the project's root.
# shellcheck source=scripts/lib/install.sh
. scripts/lib/install.sh

# With these, one checkout finds what another has compiled.
export CCACHE_BASEDIR=$PWD CCACHE_NOHASHDIR=1

install_test_runners() {
  install_build_tools
  install_test_tools
  apt_install ccache python3-pytest-xdist
}

# configure_cached PRESET [arguments of cmake]
configure_cached() {
  configure "$@" -DCMAKE_CXX_COMPILER_LAUNCHER=ccache
}

# Tests spend much of their time waiting, so three share a core. A process and its servers need up to 2.5 GB.
test_processes() {
  local by_memory
  by_memory=$(awk '/^MemTotal:/ { print int($2 / 2500000) }' /proc/meminfo)
  printf '%s\n' $((3 * $(nproc))) $((by_memory > 1 ? by_memory : 1)) 10 | sort -n | head -n 1
}

# run_pytest [arguments]. With -s the tests run one at a time, since only then is their output shown.
run_pytest() {
  local parallel=(--numprocesses="$(test_processes)" --dist=loadgroup)
  [[ " $* " != *" -s "* ]] || parallel=()
  /usr/bin/python3 -m pytest "${parallel[@]}" "$@"
}

# run_unit_tests FOLDER
run_unit_tests() {
  ctest --test-dir "$1" --output-on-failure --no-tests=error --parallel $((2 * $(nproc)))
}
