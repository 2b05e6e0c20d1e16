# shellcheck shell=bash
# shellcheck disable=SC2034  # The folders are for the scripts that source this.
# What Debian 12 lacks, or has too old. Each is installed once, into the user's cache, and needs no root.

cache=${XDG_CACHE_HOME:-$HOME/.cache}/meshci

# need_from_conda NAME SIZE PACKAGE... makes $cache/NAME if it can. If it cannot, says why and fails.
need_from_conda() {
  local folder=$cache/$1 size=$2 output
  shift 2
  [[ $(cat "$folder/meshci-packages" 2>/dev/null) != "$*" ]] || return 0
  if ! command -v micromamba >/dev/null; then
    say "These come from conda-forge: $*"
    say "That takes micromamba on PATH. It is one file, which needs no root:"
    say "  https://mamba.readthedocs.io/en/latest/installation/micromamba-installation.html"
    return 1
  fi
  say "Installing from conda-forge into $folder (about $size): $*"
  rm -rf "$folder"
  if ! output=$(micromamba create -y -p "$folder" --override-channels -c conda-forge "$@" 2>&1); then
    say "micromamba failed:"
    tail -n 20 <<<"$output" >&2
    return 1
  fi
  echo "$*" >"$folder/meshci-packages"
}

need_uv() { need_from_conda uv "300 MB" python=3.12.15 uv=0.12.21; }

# need_python NAME REQUIREMENTS makes the virtual environment $cache/venvs/NAME, with exactly those packages from PyPI.
# uv links each file from its own cache, so PyTorch's 5 GB are fetched and stored once for all of them.
need_python() {
  local folder=$cache/venvs/$1
  need_uv || return 1
  ! cmp -s "$2" "$folder/meshci-packages" || return 0
  say "Installing $2 from PyPI into $folder"
  "$cache/uv/bin/uv" venv --quiet --clear --python "$cache/uv/bin/python" "$folder" &&
    "$cache/uv/bin/uv" pip sync --quiet --python "$folder" "$2" &&
    cp "$2" "$folder/meshci-packages"
}

test_env=$cache/venvs/tests
need_test_env() { need_python tests tests/requirements.txt; }

# Debian's clang-tidy 19 runs every check over the system headers too, and takes three times as long.
# clang-22 has the compiler's own headers. Without libclang13's version, a second LLVM comes too.
need_clang_tidy() { need_from_conda clang "700 MB" 'clang-tools=22.1' clang-22 'libclang13=22.1'; }

# Has CMake find it, and fail without it.
need_cuda() {
  need_from_conda cuda "1.4 GB" cuda-nvcc-impl=13.0 cuda-cudart-dev=13.0 libcublas-dev=13.1 nccl=2 cuda-version=13.0 &&
    export CUDAToolkit_ROOT=$cache/cuda NCCL_ROOT=$cache/cuda MESHCI_CUDA=ON
}
