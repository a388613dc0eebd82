"""PyTorch's training speed on the work that `attendant bench --json` reports. As a script, reads that from stdin."""

import json
import sys
import time
from typing import Any

import torch
from torch import nn

WORDS, OUTPUTS = 30522, 256
WARM_STEPS = 4


class Parser(nn.Module):
    """Our two stacks with frozen word embeddings. It has no history, pointer or padding, all of which spare it work."""

    def __init__(self, encoder: dict[str, int], decoder: dict[str, int]) -> None:
        super().__init__()

        def sizes(stack: dict[str, int]) -> tuple[int, int, int, float, str]:
            return stack["width"], stack["heads"], stack["feed_forward"], 0.0, "gelu"

        self.words = nn.Embedding(WORDS, encoder["width"]).requires_grad_(False)
        self.symbols = nn.Embedding(OUTPUTS, decoder["width"])
        self.encoder = nn.ModuleList(
            nn.TransformerEncoderLayer(*sizes(encoder), batch_first=True) for _ in range(encoder["layers"])
        )
        self.bridge = nn.Linear(encoder["width"], decoder["width"])
        self.decoder = nn.ModuleList(
            nn.TransformerDecoderLayer(*sizes(decoder), batch_first=True) for _ in range(decoder["layers"])
        )
        self.output = nn.Linear(decoder["width"], OUTPUTS)
        # Dropout where we have it, on the residual branches.
        for name, module in self.named_modules():
            if name.endswith(("dropout1", "dropout2", "dropout3")):
                module.p = 0.1

    def forward(self, source: Any, target: Any) -> Any:
        states, steps = self.words(source), self.symbols(target)
        for layer in self.encoder:
            states = layer(states)
        states = self.bridge(states)
        mask = nn.Transformer.generate_square_subsequent_mask(target.shape[1], source.device)
        for layer in self.decoder:
            steps = layer(steps, states, tgt_mask=mask, tgt_is_causal=True)
        return nn.functional.cross_entropy(self.output(steps).flatten(0, 1), target.flatten())


def examples_a_second(ours: dict[str, Any], device: str) -> float:
    """In floats, or with autocast to bfloat16 if the CPU has that and it is faster."""
    can_round = device == "cpu" and torch.cpu._is_avx512_bf16_supported()
    return max(pace(ours, device, rounds) for rounds in {False, can_round})


def pace(ours: dict[str, Any], device: str, rounds: bool) -> float:
    """PyTorch in eager mode, on two threads or a GPU, with batches of the size and mean lengths that ours had."""
    torch.set_num_threads(2)
    torch.set_float32_matmul_precision("highest" if device == "cpu" else "high")
    model, batch = Parser(ours["encoder"], ours["decoder"]).to(device), round(ours["batch"])
    steps, wait = (16, torch.cpu.synchronize) if device == "cpu" else (64, torch.cuda.synchronize)
    optimiser = torch.optim.AdamW([weight for weight in model.parameters() if weight.requires_grad], 1e-5)
    began = 0.0
    for step in range(-WARM_STEPS, steps):
        if step == 0:
            wait()
            began = time.perf_counter()
        # Whole lengths that have the fractional mean.
        lengths = [int(ours[key] + (step % steps + 0.5) / steps) for key in ("source_tokens", "steps")]
        optimiser.zero_grad()
        source = torch.randint(WORDS, (batch, lengths[0]), device=device)
        with torch.autocast(device, torch.bfloat16, enabled=rounds):
            loss = model(source, torch.randint(OUTPUTS, (batch, lengths[1]), device=device))
        loss.backward()
        nn.utils.clip_grad_norm_(model.parameters(), 1.0)
        optimiser.step()
    wait()
    return float(batch * steps / (time.perf_counter() - began))


def main() -> None:
    ours = json.load(sys.stdin)
    for key in ("training", "training_at_paper_size"):
        own, peer = ours[key]["examples_a_second"], examples_a_second(ours[key], ours["device"])
        print(f"{key:24}{own:8.0f}{peer:8.0f}{own / peer:8.2f}  PyTorch {torch.__version__} on {ours['device']}")


if __name__ == "__main__":
    main()
