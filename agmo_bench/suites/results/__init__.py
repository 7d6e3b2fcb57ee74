"""Draw conclusions from graded trials, as data. `reports` puts them into words.

`scores` sums trials up, and `metrics` turns the sums into metrics.
`differences` compares two variants case by case. From that, `verdicts` decides whether a variant
beats the control. `targets` holds scores against the suite's bars. `suite_run` gathers these for
one run, and `analysis` pools the trials of many.
"""
