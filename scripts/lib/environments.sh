# shellcheck shell=bash
# shellcheck disable=SC2034  # The folders are for the scripts that source this.
# What Debian 12 lacks, or has too old. Each is installed once, into the user's cache, and needs no root.

cache=${XDG_CACHE_HOME:-$HOME/.cache}/meshci

# need_from_conda NAME SIZE PACKAGE... makes $cache/NAME if it can. If it cannot, says why and fails.
need_from_conda() {
  local folder=$cache/$1 size=$2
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
  quietly micromamba create -y -p "$folder" --override-channels -c conda-forge "$@" &&
    echo "$*" >"$folder/meshci-packages"
}

need_uv() { need_from_conda uv "300 MB" python=3.12.15 uv=0.12.21; }

# need_python NAME REQUIREMENTS MODULE makes the virtual environment $cache/venvs/NAME, with exactly those packages from
# PyPI. uv links each file from its own cache, so one PyTorch's 5 GB are fetched and stored once. To import MODULE shows
# that it works, and compiles the few files that are used, which each rank would otherwise do at once.
need_python() {
  local folder=$cache/venvs/$1
  need_uv || return 1
  ! cmp -s "$2" "$folder/meshci-packages" || return 0
  say "Installing $2 from PyPI into $folder"
  "$cache/uv/bin/uv" venv --quiet --clear --python "$cache/uv/bin/python" "$folder" &&
    "$cache/uv/bin/uv" pip sync --quiet --python "$folder" "$2" &&
    quietly env -u PYTHONDONTWRITEBYTECODE "$folder/bin/python" -c "import $3" &&
    cp "$2" "$folder/meshci-packages"
}

test_env=$cache/venvs/tests
need_test_env() { need_python tests tests/requirements.txt transformers.models.llama.modeling_llama,torch._inductor.codecache; }

# GitHub's own description of its API and of its webhooks, and its examples of those. Of each package only the file for
# github.com is unpacked, which is 22 MB of 450.
need_github_description() {
  local folder=$cache/octokit package archive
  local packages=(openapi@24.0.0 openapi-webhooks@12.1.0 webhooks-examples@7.6.1)
  [[ $(cat "$folder/meshci-packages" 2>/dev/null) != "${packages[*]}" ]] || return 0
  say "Installing from npm's @octokit into $folder: ${packages[*]}"
  rm -rf "$folder" && mkdir -p "$folder" || return 1
  for package in "${packages[@]}"; do
    archive=$folder/$(npm pack --loglevel=error --pack-destination "$folder" "@octokit/$package") &&
      tar -xzOf "$archive" --wildcards --exclude '*.deref.json' '*/api.github.com*json' >"$folder/${package%@*}.json" &&
      rm "$archive" || return 1
  done
  echo "${packages[*]}" >"$folder/meshci-packages"
}

# Debian's clang-tidy 19 runs every check over the system headers too, and takes three times as long.
# clang-22 has the compiler's own headers. Without libclang13's version, a second LLVM comes too.
need_clang_tidy() { need_from_conda clang "700 MB" 'clang-tools=22.1' clang-22 'libclang13=22.1'; }

need_apptainer() { need_from_conda apptainer "300 MB" apptainer=1.4.5; }

# Has CMake find it, and fail without it. NCCL is NVIDIA's own build, which comes with PyTorch: conda-forge's does not
# load beside Debian 12's libstdc++.
need_cuda() {
  need_from_conda cuda "1 GB" cuda-nvcc-impl=13.0 cuda-cudart-dev=13.0 libcublas-dev=13.1 cuda-version=13.0 &&
    need_test_env &&
    export CUDAToolkit_ROOT=$cache/cuda NCCL_ROOT=$test_env/lib/python3.12/site-packages/nvidia/nccl MESHCI_CUDA=ON
}

# All that examples/frameworks runs on.
need_frameworks() {
  local example=examples/frameworks
  need_python torchtitan $example/requirements/torchtitan.txt torchtitan_recipes.tests.models.llama3 &&
    need_python automodel $example/requirements/automodel.txt nemo_automodel.recipes.llm.train_ft &&
    ln -sfnT "$cache/venvs" $example/envs &&
    { HF_HUB_OFFLINE=1 fetch_model 2>/dev/null || fetch_model; }
}

fetch_model() { "$cache/venvs/automodel/bin/hf" download --quiet HuggingFaceTB/SmolLM2-135M-Instruct >/dev/null; }
