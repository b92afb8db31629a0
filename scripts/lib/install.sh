# shellcheck shell=bash
# Installs what the other scripts need, on Debian 12, for root or for a user with sudo. Prints only to stderr.

cache=${ROWCAST_CACHE:-${XDG_CACHE_HOME:-$HOME/.cache}/rowcast-servers}
PATH=$PATH:/usr/sbin:$cache/bin

as_root() {
  if [ "$(id -u)" = 0 ]; then "$@"; else sudo "$@"; fi
}

apt_install() {
  local package missing=()
  for package; do
    [ "$(dpkg-query -W -f '${db:Status-Status}' "$package" 2>/dev/null)" = installed ] || missing+=("$package")
  done
  [ ${#missing[@]} -gt 0 ] || return 0
  mkdir -p "$cache"
  (
    flock 8 # Tests that run side by side may each need a package.
    echo "Installing ${missing[*]}"
    as_root apt-get update -qq
    as_root env DEBIAN_FRONTEND=noninteractive \
      apt-get install -qq -y --no-install-recommends -o DPkg::Lock::Timeout=300 "${missing[@]}" 8>&-
  ) 8>"$cache/apt.lock"
} >&2 </dev/null

install_build_tools() {
  apt_install g++ cmake make ninja-build pkgconf libdeflate-dev libdragonbox-dev libfmt-dev \
    libgmock-dev libgtest-dev \
    libmariadb-dev libmysqlcppconn-dev libpcre2-dev libspdlog-dev libsqlite3-dev libssl-dev \
    libyaml-cpp-dev libzstd-dev nlohmann-json3-dev libcpp-httplib-dev libpq-dev libsystemd-dev \
    prometheus-cpp-dev libcurl4-openssl-dev liblz4-dev libsasl2-dev liburiparser-dev zlib1g-dev
  install_librdkafka
}

install_clang() {
  apt_install clang libclang-rt-14-dev llvm
}

# What the rig needs. scripts/server and scripts/kafka fetch each server at its first start.
install_test_tools() {
  install_mariadb
  install_micromamba
  install_libpulsar
  apt_install default-jdk-headless maven openssl python3-confluent-kafka python3-psycopg2 python3-pymysql \
    python3-pytest dpkg-dev file fish git man-db systemd zsh
  install_promtool
}

# Only unpacked, since the package would start a service.
install_promtool() (
  [ ! -x "$cache/promtool/usr/bin/promtool" ] || return 0
  mkdir -p "$cache/promtool"
  cd "$cache/promtool" || exit
  as_root apt-get update -qq
  apt-get download -qq prometheus
  dpkg-deb --extract prometheus_*.deb .
) >&2

# configure PRESET [arguments of cmake]. Starts afresh where the folder was made with another generator.
configure() {
  cmake --log-level=WARNING --preset "$@" 2>/dev/null || cmake --log-level=WARNING --fresh --preset "$@"
}

# build PRESET [arguments of cmake --build], from the project's root.
build() {
  install_build_tools
  install_libpulsar
  configure "$1" && cmake --build --preset "$1" --parallel "$(nproc)" "${@:2}"
} >&2

# The -core package holds the programs without a system service or a data directory.
install_mariadb() {
  apt_install mariadb-server-core mariadb-client
}

# Debian 13's package with all that it needs, only unpacked. Debian 12's client serves it.
install_mariadb_11_8() (
  local prefix=$cache/mariadb-11.8
  mkdir -p "$cache"
  exec 9>"$prefix.lock"
  flock 9
  install_mariadb
  [ ! -d "$prefix" ] || return 0
  apt_install mmdebstrap debian-archive-keyring
  echo "Installing MariaDB 11.8 in $prefix"
  as_root rm -rf "$prefix.part"
  as_root mmdebstrap --quiet --mode=chrootless --variant=extract --include=mariadb-server-core trixie "$prefix.part"
  as_root chown -R "$(id -u)" "$prefix.part"
  mv "$prefix.part" "$prefix"
) >&2 </dev/null

install_micromamba() {
  ! command -v micromamba >/dev/null || return 0
  apt_install ca-certificates curl
  echo "Installing micromamba in $cache/bin" >&2
  local platform
  platform=linux-$(uname -m)
  mkdir -p "$cache/bin"
  curl -fsSL --retry 3 -o "$cache/bin/micromamba.part" \
    "https://github.com/mamba-org/micromamba-releases/releases/latest/download/micromamba-${platform/x86_/}"
  chmod +x "$cache/bin/micromamba.part"
  mv "$cache/bin/micromamba.part" "$cache/bin/micromamba"
}

# conda_install NAME PROGRAM PACKAGE...: makes sure of $cache/NAME/bin/PROGRAM.
conda_install() (
  local prefix=$cache/$1 program=$2
  shift 2
  mkdir -p "$cache"
  exec 9>"$cache/conda.lock"
  flock 9
  [ ! -x "$prefix/bin/$program" ] || return 0
  install_micromamba
  echo "Installing $* in $prefix" >&2
  micromamba create -q -y -p "$prefix" -c conda-forge "$@" >&2 </dev/null
)

# GROUP:ARTIFACT:VERSION as Maven writes it, with any further XML.
maven_dependency() {
  local group artifact version
  IFS=: read -r group artifact version <<<"$1"
  echo "<dependency><groupId>$group</groupId><artifactId>$artifact</artifactId><version>$version</version>${2:-}</dependency>"
}

# maven_install NAME PARENT ARTIFACT...: makes sure of their jars in $cache/NAME/lib. PARENT, if any, pins versions.
maven_install() (
  local folder=$cache/$1 parent=$2 artifact
  shift 2
  apt_install default-jre-headless maven
  mkdir -p "$folder"
  cd "$folder" || exit
  exec 9>lock
  flock 9
  [ ! -d lib ] || exit 0
  echo "Installing $* in $folder" >&2
  cat >pom.xml <<EOF
<project><modelVersion>4.0.0</modelVersion><groupId>rowcast</groupId><artifactId>jars</artifactId><version>1</version>
<dependencyManagement><dependencies>
${parent:+$(maven_dependency "$parent" '<type>pom</type><scope>import</scope>')}
</dependencies></dependencyManagement>
<dependencies>$(for artifact; do maven_dependency "$artifact"; done)</dependencies></project>
EOF
  # The excluded jar asks whether it runs in a cloud, which nothing on loopback needs to know.
  mvn -q -B dependency:copy-dependencies -DincludeScope=runtime -DexcludeArtifactIds=opentelemetry-gcp-resources \
    -DoutputDirectory=partial >&2 && mv partial lib
)

librdkafka_version=2.14.1
quickjs_version=2025.09.13

# install_static_library NAME VERSION: only its archive and headers are used, so nothing that it depends on is installed.
install_static_library() (
  local prefix=$cache/$1-$2
  mkdir -p "$cache"
  exec 9>"$cache/conda.lock"
  flock 9
  [ ! -d "$prefix" ] || return 0
  install_micromamba
  echo "Installing $1 in $prefix"
  rm -rf "$prefix.part"
  micromamba create -q -y -p "$prefix.part" -c conda-forge --no-deps "$1=$2" && mv "$prefix.part" "$prefix"
) >&2 </dev/null

install_librdkafka() {
  install_static_library librdkafka "$librdkafka_version"
}

install_quickjs() {
  install_static_library quickjs "$quickjs_version"
}

libpulsar_version=4.1.0

# Apache's Python wheel has a libpulsar that runs on Debian's libstdc++, and conda-forge has that release's headers.
install_libpulsar() (
  local prefix=$cache/libpulsar-$libpulsar_version
  mkdir -p "$cache"
  exec 9>"$cache/conda.lock"
  flock 9
  [ ! -d "$prefix/lib" ] || return 0
  install_micromamba
  apt_install python3-pip
  echo "Installing libpulsar in $prefix"
  rm -rf "$prefix"
  micromamba create -q -y -p "$prefix/conda" -c conda-forge --no-deps "libpulsar=$libpulsar_version" &&
    /usr/bin/python3 -m pip install -q --no-deps --only-binary :all: --target "$prefix/python" pulsar-client==3.12.0 certifi fastavro &&
    ln -s conda/include "$prefix/include" &&
    ln -s python/pulsar_client.libs "$prefix/lib"
) >&2 </dev/null
