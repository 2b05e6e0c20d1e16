# Automodel 0.3.0 says that it takes any transformers from 5.0.0 on. This installs one, and loads a model whose weights
# are tied, on two ranks.
ci:
  format: native
  launcher: node
  env_vars: {TRANSFORMERS: 5.0.0}
  command: |
    set -e
    packages=$MESHCI_OUTPUT_DIR/packages
    trap 'rm -rf "$packages"' EXIT
    uv pip install --quiet --target "$packages" "transformers==$TRANSFORMERS"
    uv pip install --quiet --target "$packages" --no-deps nemo-automodel==0.3.0
    PYTHONPATH=$PYTHONPATH:$packages torchrun --standalone --nproc-per-node=2 --tee=3 replays/load_model.py
