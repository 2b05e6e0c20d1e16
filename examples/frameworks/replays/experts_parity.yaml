# Holds Automodel's own experts, as gpt-oss uses them, against a plain reference.
ci:
  format: native
  launcher: node
  nproc_per_node: 1
  command: >-
    meshci-probe ep-parity --write-inputs "$MESHCI_OUTPUT_DIR/inputs" &&
    python3 -m replays.run_experts "$MESHCI_OUTPUT_DIR/inputs" "$MESHCI_OUTPUT_DIR/candidate" &&
    meshci-probe ep-parity --json --inputs "$MESHCI_OUTPUT_DIR/inputs" --candidate "$MESHCI_OUTPUT_DIR/candidate"
