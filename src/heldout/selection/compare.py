"""`heldout.compare`: which of several models wins, and which tie."""

from heldout.selection.comparison import Comparison as Comparison
from heldout.selection.ranking import difference as difference
from heldout.selection.ranking import rank as rank
