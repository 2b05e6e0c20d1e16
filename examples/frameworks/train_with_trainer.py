"""Trains with Hugging Face's Trainer, which meshci follows by the lines that it logs."""

import os

import questions
import torch
from transformers import Trainer, TrainingArguments

arguments = TrainingArguments(
    output_dir=os.environ["MESHCI_OUTPUT_DIR"],
    max_steps=int(os.environ["MAX_STEPS"]),
    learning_rate=1e-2,
    per_device_train_batch_size=4,
    logging_steps=1,
    save_strategy="no",
    use_cpu=not torch.cuda.is_available(),
)
Trainer(questions.model(), arguments, train_dataset=questions.samples()).train()
