"""Put a suite's results into words, tables and JSON.

`report` builds one `Report` of a run, from `sections` and `recommendations`. The terminal, Markdown
and JUnit show that as it is, and `note` adds the `chart` and the `answers`. `progress` has what is
said while trials run, `problems` what went wrong in them, `analysis` the tables of `suite analyze`,
and `documents` all JSON.
"""
