"""What is said of a suite. `report.py` builds a run's one report, which every format then shows."""
