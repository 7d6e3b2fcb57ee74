"""The judge: pure functions from a run's stored evidence and a baseline to every status.

`verdict.compare_runs` is the entry point. Each metric first gets a verdict from `threshold`, which
compares two single values. Better evidence then refines that verdict:

- `paired`, where the old and the new code were run in turn;
- `unpaired`, where only the new code was repeated;
- `trials`, for the scores of a suite.

`doubts` finds the facts that withhold OK from the whole run, and `remarks` those that only deserve
a warning. `ranking` orders the sides of `ab`, and `increases` compares the profiles of `explain`.
"""
