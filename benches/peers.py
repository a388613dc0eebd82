"""Runs `attendant bench` in turns with its peers, CTranslate2 for parsing and PyTorch for training, and prints ratios."""

import argparse
import json
import statistics
import subprocess
import tempfile
import time
from collections import defaultdict
from typing import Any

import ctranslate2
import numpy as np
import torch
from ctranslate2.specs import TransformerDecoderSpec, TransformerEncoderSpec, TransformerSpec
from torch import nn

WORDS, OUTPUTS = 30522, 256
SOURCE_TOKENS, STEPS = 48, 9


def write_reference(directory: str) -> None:
    """Encoder 6 x 384 with feed-forward 1536, decoder 2 x 256 with 512, random weights, in int8."""
    random = np.random.default_rng(0)

    def matrix(rows: int, columns: int) -> Any:
        return random.normal(0, 0.05, (rows, columns)).astype(np.float32)

    def linear(spec: Any, outputs: int, inputs: int) -> None:
        spec.weight, spec.bias = matrix(outputs, inputs), np.zeros(outputs, np.float32)

    def norm(spec: Any, width: int) -> None:
        spec.gamma, spec.beta = np.ones(width, np.float32), np.zeros(width, np.float32)

    def stack(spec: Any, width: int, inner: int) -> None:
        norm(spec.layer_norm, width)
        for layer in spec.layer:
            norm(layer.self_attention.layer_norm, width)
            linear(layer.self_attention.linear[0], 3 * width, width)
            linear(layer.self_attention.linear[1], width, width)
            norm(layer.ffn.layer_norm, width)
            linear(layer.ffn.linear_0, inner, width)
            linear(layer.ffn.linear_1, width, inner)

    encoder, decoder = TransformerEncoderSpec(6, 8), TransformerDecoderSpec(2, 8)
    stack(encoder, 384, 1536)
    stack(decoder, 256, 512)
    encoder.embeddings[0].weight, decoder.embeddings.weight = matrix(WORDS, 384), matrix(OUTPUTS, 256)
    for layer in decoder.layer:
        norm(layer.attention.layer_norm, 256)
        for spec, shape in zip(layer.attention.linear, [(256, 256), (512, 384), (256, 256)], strict=True):
            linear(spec, *shape)
    linear(decoder.projection, OUTPUTS, 256)
    model = TransformerSpec(encoder, decoder)
    special = ["<unk>", "<s>", "</s>"]
    model.register_source_vocabulary(special + [str(word) for word in range(WORDS - len(special))])
    model.register_target_vocabulary(special + [str(word) for word in range(OUTPUTS - len(special))])
    model.validate()
    model.optimize(quantization="int8")
    model.save(directory)


def parse_ms(directory: str, threads: int) -> float:
    translator = ctranslate2.Translator(directory, compute_type="int8", intra_threads=threads)
    source, times = [[str(word) for word in range(SOURCE_TOKENS)]], []
    for _ in range(200):
        began = time.perf_counter()
        translator.translate_batch(source, beam_size=1, min_decoding_length=STEPS, max_decoding_length=STEPS)
        times.append(1e3 * (time.perf_counter() - began))
    return statistics.median(times)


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
        states, mask = self.bridge(states), nn.Transformer.generate_square_subsequent_mask(target.shape[1])
        for layer in self.decoder:
            steps = layer(steps, states, tgt_mask=mask, tgt_is_causal=True)
        return nn.functional.cross_entropy(self.output(steps).flatten(0, 1), target.flatten())


def examples_a_second(ours: dict[str, Any]) -> float:
    """PyTorch in eager mode on two threads, on batches of the size and mean lengths that ours had."""
    torch.set_num_threads(2)
    model, batch, steps = Parser(ours["encoder"], ours["decoder"]), round(ours["batch"]), 8
    optimiser = torch.optim.AdamW([weight for weight in model.parameters() if weight.requires_grad], 1e-5)
    began = 0.0
    for step in range(-1, steps):
        began = time.perf_counter() if step == 0 else began
        # Whole lengths that have the fractional mean.
        lengths = [int(ours[key] + (step % steps + 0.5) / steps) for key in ("source_tokens", "steps")]
        optimiser.zero_grad()
        model(torch.randint(WORDS, (batch, lengths[0])), torch.randint(OUTPUTS, (batch, lengths[1]))).backward()
        nn.utils.clip_grad_norm_(model.parameters(), 1.0)
        optimiser.step()
    return float(batch * steps / (time.perf_counter() - began))


def main() -> None:
    arguments = argparse.ArgumentParser(description=__doc__)
    arguments.add_argument("--rounds", type=int, default=3)
    arguments.add_argument("binary")
    arguments.add_argument("flags", nargs=argparse.REMAINDER, help="passed on to `attendant bench`")
    options = arguments.parse_args()

    pairs: dict[str, list[tuple[float, float]]] = defaultdict(list)
    runs = []
    with tempfile.TemporaryDirectory() as reference:
        write_reference(reference)
        for _ in range(options.rounds):
            command = [options.binary, "bench", "--json", "--device", "cpu", *options.flags]
            ours = json.loads(subprocess.run(command, check=True, stdout=subprocess.PIPE).stdout)
            runs.append(ours)
            peer = min(parse_ms(reference, threads) for threads in (1, 2))
            for key in ("turn_median_ms", "equal_tokens_ms"):
                pairs[key].append((ours[key], peer))
            for key in ("training", "training_at_paper_size"):
                pairs[key].append((ours[key]["examples_a_second"], examples_a_second(ours[key])))

    print(f"CTranslate2 {ctranslate2.__version__}, PyTorch {torch.__version__}, medians of {options.rounds} rounds")
    print(f"{'':24}{'ours':>8}{'peer':>8}{'ratio':>8}  range")
    for name, rounds in pairs.items():
        own, other = (statistics.median(side) for side in zip(*rounds, strict=True))
        ratios = sorted(a / b for a, b in rounds)
        print(f"{name:24}{own:8.1f}{other:8.1f}{statistics.median(ratios):8.2f}  {ratios[0]:.2f} to {ratios[-1]:.2f}")
    for key in ("turn_p99_ms", "first_reply_ms", "peak_memory_mb"):
        print(f"{key:24}{statistics.median(run[key] or 0 for run in runs):8.1f}")


if __name__ == "__main__":
    main()
