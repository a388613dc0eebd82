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
from torch_peer import OUTPUTS, WORDS, examples_a_second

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
                pairs[key].append((ours[key]["examples_a_second"], examples_a_second(ours[key], "cpu")))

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
