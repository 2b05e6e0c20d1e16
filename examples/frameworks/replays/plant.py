"""Copies NeMo Automodel into this project, where jobs find it first, with a fault in its experts.

Usage: python3 replays/plant.py skip-idle-rank|unweighted-bias. To undo it, remove nemo_automodel/.
"""

import shutil
import sys
from pathlib import Path

# Each is the text to find, and what takes its place.
FAULTS = {
    # The rank saves itself some work, and misses the all-reduce that follows.
    "skip-idle-rank": (
        "        if self.use_torch_mm:\n            y = ",
        "        if not ((indices >= experts_start_idx) & (indices < experts_end_idx)).any():\n"
        "            return torch.zeros_like(x[:local_num_tokens])\n"
        "        if self.use_torch_mm:\n            y = ",
    ),
    "unweighted-bias": ("else expert_down_proj_bias * w", "else expert_down_proj_bias"),
}

sound, faulty = FAULTS[sys.argv[1]]
(installed,) = Path("envs/automodel/lib").glob("*/site-packages/nemo_automodel")
shutil.copytree(installed, "nemo_automodel", dirs_exist_ok=True, ignore=shutil.ignore_patterns("__pycache__"))
experts = Path("nemo_automodel/components/moe/experts.py")
before, after = experts.read_text().split(sound)
experts.write_text(before + faulty + after)
