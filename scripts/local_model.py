#!/usr/bin/env python3
"""A small local model as a suite's variant: prompt on stdin, answer on stdout.

Usage: local_model.py [MODEL]. It needs `pip install torch transformers`, which agmo-bench itself does not.
"""

import sys

from transformers import pipeline

MOST_TOKENS = 200


def main() -> None:
    model = sys.argv[1] if sys.argv[1:] else "HuggingFaceTB/SmolLM2-135M-Instruct"
    chat = pipeline("text-generation", model=model, dtype="float32")
    messages = [{"role": "user", "content": sys.stdin.read()}]
    reply = chat(messages, max_new_tokens=MOST_TOKENS, do_sample=True, temperature=0.7)
    print(reply[0]["generated_text"][-1]["content"])


if __name__ == "__main__":
    main()
