"""Trains with Lightning, which meshci follows by its progress bar."""

import os
from typing import Any

import lightning
import questions
import torch
from lightning.pytorch.callbacks import TQDMProgressBar


class Module(lightning.LightningModule):  # type: ignore[misc]
    def __init__(self) -> None:
        super().__init__()
        self.model = questions.model()

    def training_step(self, batch: dict[str, torch.Tensor]) -> Any:
        loss = self.model(**batch).loss
        self.log("train_loss", loss, prog_bar=True)
        return loss

    def configure_optimizers(self) -> torch.optim.Optimizer:
        return torch.optim.AdamW(self.parameters(), lr=1e-2)


trainer = lightning.Trainer(
    default_root_dir=os.environ["MESHCI_OUTPUT_DIR"],
    max_steps=int(os.environ["MAX_STEPS"]),
    devices=int(os.environ["NPROC_PER_NODE"]),
    num_nodes=int(os.environ["NNODES"]),
    strategy="ddp",
    enable_checkpointing=False,
    # Where `rich` is installed, Lightning's default bar writes only its last state to a log.
    callbacks=[TQDMProgressBar()],
)
trainer.fit(Module(), torch.utils.data.DataLoader(questions.samples(), batch_size=8))
