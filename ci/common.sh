# Set-up that the project's scripts share. Source it; it changes to the project's root.
# shellcheck shell=bash

set -euo pipefail
cd "$(dirname "${BASH_SOURCE[0]}")/.."
root=$PWD
environments=$root/build/env

say() { printf '== %s\n' "$*" >&2; }

# Prints micromamba, mamba or conda, whichever is on PATH first; fails if none is.
conda_program() {
  command -v micromamba || command -v mamba || command -v conda
}

# Copies Maven artifacts into PREFIX/jars. The machine's own Maven comes first: its JDK knows the
# machine's certificates, and conda-forge's does not.
fetch_jars() {
  local prefix=$1 artifact maven=(mvn)
  command -v mvn >/dev/null || maven=(env JAVA_HOME="$prefix/lib/jvm" "$prefix/bin/mvn")
  for artifact in "${@:2}"; do
    "${maven[@]}" --batch-mode --quiet org.apache.maven.plugins:maven-dependency-plugin:3.8.1:copy \
      -Dartifact="$artifact" -DoutputDirectory="$prefix/jars" || return
  done
}

# Makes build/env/NAME from ci/environments/NAME.txt, unless it was made from the same list.
# A line is a conda-forge package, or one of another kind after "pip:", "maven:" or "debian:".
make_environment() {
  local list=$root/ci/environments/$1.txt prefix=$environments/$1 conda packages wheels jars system
  if cmp --silent "$list" "$prefix/made-from.txt"; then return; fi
  conda=$(conda_program) || { say "$1 needs micromamba, mamba or conda on PATH"; return 1; }
  mapfile -t packages < <(grep -v -e '^#' -e '^$' -e '^[a-z]*:' "$list")
  mapfile -t wheels < <(sed -n 's/^pip://p' "$list")
  mapfile -t jars < <(sed -n 's/^maven://p' "$list")
  mapfile -t system < <(sed -n 's/^debian://p' "$list")
  if command -v dpkg-query >/dev/null; then install_system_packages "${system[@]}" || return; fi
  say "installing $1"
  rm -rf "$prefix"
  mkdir -p "$environments"
  {
    "$conda" create --yes --prefix "$prefix" --override-channels --channel conda-forge \
      "${packages[@]}" &&
      { ((${#wheels[@]} == 0)) || "$prefix/bin/python" -m pip install "${wheels[@]}"; } &&
      fetch_jars "$prefix" "${jars[@]}"
  } >"$prefix.log" 2>&1 || { tail -n 30 "$prefix.log" >&2; return 1; }
  cp "$list" "$prefix/made-from.txt"
}

# Installs those of the Debian or Ubuntu packages that are missing.
install_system_packages() {
  local package missing=() as_root=()
  for package in "$@"; do
    dpkg-query --show --showformat '${Status}' "$package" 2>/dev/null | grep -q 'ok installed' ||
      missing+=("$package")
  done
  if ((${#missing[@]} == 0)); then return; fi
  command -v apt-get >/dev/null ||
    { say "put micromamba on PATH, or install the like of: ${missing[*]}"; return 1; }
  if ((EUID != 0)); then as_root=(sudo); fi
  say "installing ${missing[*]}"
  "${as_root[@]}" apt-get update -qq
  "${as_root[@]}" env DEBIAN_FRONTEND=noninteractive \
    apt-get install -qq --yes --no-install-recommends "${missing[@]}" >/dev/null
}

# Installs the toolchain, and sets `python` to an interpreter that has NumPy and pytest.
set_up_toolchain() {
  if conda_program >/dev/null; then
    make_environment toolchain
    export PATH=$environments/toolchain/bin:$PATH
    toolchain=(-DCMAKE_PREFIX_PATH="$environments/toolchain"
      -DCMAKE_CXX_COMPILER="$environments/toolchain/bin/g++")
    python=$environments/toolchain/bin/python
  else
    install_system_packages g++ cmake ninja-build git ca-certificates libcli11-dev libfmt-dev \
      libgtest-dev nlohmann-json3-dev libtomlplusplus-dev libbenchmark-dev libdw-dev valgrind \
      libjemalloc2 python3-dev python3-jsonschema python3-numpy python3-pytest python3-pytest-xdist
    toolchain=()
    python=/usr/bin/python3
  fi
  export python
}

# Configures with the given options, and builds. DLPACK_SOURCE may name a dlpack checkout, for the
# download that a system without dlpack 1.3 needs.
build() {
  local options=("${toolchain[@]}" -DLIFETIME_CHECK_TESTS=ON) cache=build/release/CMakeCache.txt
  # The generator of a folder that is already configured cannot be changed.
  [[ -e $cache ]] || options+=(-G Ninja)
  [[ -z ${DLPACK_SOURCE:-} ]] || options+=(-DFETCHCONTENT_SOURCE_DIR_DLPACK="$DLPACK_SOURCE")
  say building
  cmake --preset release --log-level=WARNING "${options[@]}" "$@" >/dev/null
  cmake --build --preset release --parallel "$(nproc)"
}
