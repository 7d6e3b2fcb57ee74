"""Graded evaluations: cases × variants × repeats, where a variant is a shell command or a model.

`run` is the whole job, in these steps:

1. `loading` reads the suite's folder into the types of `model`, with `fields` and `checks`.
2. `planning` decides which trials to run, and which stored ones to reuse.
3. `runner` runs each trial in a fresh `workspace`, and reaches the variant through `clients`.
4. `grading` scores the answer, and `store` saves the trial at once.
5. The scores become ordinary metrics, which are judged and saved like those of any other run.
6. `results` compares the variants, and `reports` shows the outcome.

`authoring` helps to write a new suite. Only `agmo-bench suite` imports this package.
"""
