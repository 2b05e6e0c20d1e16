# shellcheck shell=bash
# shellcheck disable=SC2034  # The lists are for the scripts that source this.
# What the project needs from the system, and how it gets it.

build_packages=(
  g++ cmake ninja-build pkg-config ccache mold
  libcli11-dev libeigen3-dev libexpected-dev libfmt-dev libicu-dev libre2-dev libsqlite3-dev
  libtomlplusplus-dev libvectorscan-dev libyaml-dev libzstd-dev nlohmann-json3-dev zlib1g-dev
  git libboost1.81-dev libboost-url1.81-dev libcurl4-openssl-dev libhowardhinnant-date-dev libssl-dev tzdata
)
# Debian's npm conflicts with other builds of Node.js, which bring their own.
command -v npm >/dev/null || build_packages+=(nodejs npm)
demo_packages=(python3)
test_packages=(
  bindfs bubblewrap ca-certificates git git-lfs libgmock-dev libgtest-dev librapidcheck-dev python3-jsonschema
  python3-markdown-it python3-aiosmtpd python3-prometheus-client python3-pytest python3-pytest-xdist python3-yaml
  strace zstd dpkg-dev fish mandoc openssl systemd zsh
)
browser_packages=(chromium fonts-liberation)
packaging_packages=(dpkg-dev python3)
# The tests start a cluster of their own with these, and skip where it cannot start.
slurm_packages=(iproute2 munge procps slurm-client slurm-wlm-jwt-plugin slurmctld slurmd util-linux)
# MariaDB's -core packages have no service, and slurmdbd's does not start without a configuration.
cluster_packages=(mariadb-client-core mariadb-server-core openssh-sftp-server slurmdbd socat sshfs)
lint_packages=(clang-format-19 git python3 shellcheck)

say() { printf '%s\n' "$*" >&2; }

# Installs those of the named Debian packages that are missing.
need_packages() {
  if ! command -v apt-get >/dev/null || ! command -v dpkg-query >/dev/null; then
    say "This system has no apt, so nothing is installed. It needs its own versions of these Debian packages:" "$*"
    return
  fi
  local package missing=() as_root=()
  for package in "$@"; do
    [[ $(dpkg-query -W -f '${db:Status-Status}' "$package" 2>/dev/null) == installed* ]] || missing+=("$package")
  done
  ((${#missing[@]} > 0)) || return 0

  if ((EUID != 0)); then
    say "Missing packages, which need sudo to install: ${missing[*]}"
    if ! command -v sudo >/dev/null || ! { sudo -n true 2>/dev/null || { [[ -t 0 ]] && sudo -v; }; }; then
      say "sudo is not available. Have this run as root, and try again:"
      say "  apt-get update && apt-get install --no-install-recommends ${missing[*]}"
      exit 3
    fi
    as_root=(sudo)
  fi
  [[ " ${missing[*]} " != *" libboost1.81-dev "* ]] || say "Boost 1.81's headers replace those of any other Boost."
  say "Installing with apt: ${missing[*]}"
  "${as_root[@]}" apt-get update -qq >&2 || say "apt-get update failed; trying the package lists that are here."
  "${as_root[@]}" env DEBIAN_FRONTEND=noninteractive apt-get install -qq -y --no-install-recommends "${missing[@]}" >&2
}

need_slurm() {
  if command -v sbatch >/dev/null && ! PATH=$PATH:/usr/sbin command -v slurmctld >/dev/null; then
    say "This machine has a Slurm client of its own, so Debian's Slurm is not installed, and its tests will be skipped."
  else
    (need_packages "${slurm_packages[@]}") || say "The tests that need Slurm will be skipped."
  fi
}

# Debian's pytest belongs to Debian's Python, which need not be the first on PATH.
run_pytest() {
  local python=/usr/bin/python3
  "$python" -c 'import pytest' 2>/dev/null || python=python3
  "$python" -m pytest "$@"
}

# quietly COMMAND... prints the command's output only if it fails.
quietly() {
  local output
  output=$("$@" 2>&1) || { say "$output" && return 1; }
}

# configure PRESET [CMAKE_ARGUMENT...]
configure() {
  local cuda=AUTO
  [[ $1 != release ]] || cuda=${MESHCI_CUDA:-AUTO}
  quietly cmake --preset "$@" "-DMESHCI_WERROR=${MESHCI_WERROR:-OFF}" "-DMESHCI_CUDA=$cuda" || exit 3
}
