"""The name under which `study.sameness` finds near copies."""

from heldout.checks.near_duplicates import find_near_copies as find_near_copies
