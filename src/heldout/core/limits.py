"""The largest input that heldout takes. Each limit is well above real use."""

MAX_COLUMNS = 20_000
MAX_CLASSES = 1_000
MAX_CELL_LENGTH = 1_000_000  # characters
MAX_FOLDS = 1_000
MAX_CANDIDATES = 1_000
MAX_TRIED = 10**9  # models, wherever they were tried
MAX_TARGET_SIZE = 1e60  # the variance of squared errors takes its fourth power
STREAMED_CELLS = 20_000_000  # `split` does not hold a larger file in memory
