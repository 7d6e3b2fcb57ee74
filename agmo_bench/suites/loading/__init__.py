"""Read a suite's folder, and find all of its errors before any trial is paid for.

`suite` reads suite.md, with `endpoints` for a model's settings. `cases` reads each case from a note
or from a row of a data set (`data_sets`, `data_files`, `evals`). `definitions` reads the file that
defines an agent or a skill.
"""

from agmo_bench.suites.loading.suite import load_suite, read_suite

__all__ = ["load_suite", "read_suite"]
