"""Which metric belongs to which of the baseline's rows, by present and former names."""
