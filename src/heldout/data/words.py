"""Columns of text whose words, and not whose whole values, may say something."""

import polars as pl

_GLANCE = 2_000
_WORD = r"\w\w+"
_SENTENCE_WORDS, _TITLE_WORDS = 6, 2
_DIFFERENT_TITLES = 0.93
_RECURRING, _RECURRING_SHARE = 4, 0.25  # rows that hold a word; the share of words that are such


def words_in(column: pl.Series) -> pl.Series:
    """A list a row."""
    return column.str.to_lowercase().str.extract_all(_WORD)


def is_spaced_prose(column: pl.Series) -> bool:
    """Prose in which most values have a space, which a code or a file's name seldom has."""
    head = column.head(_GLANCE)
    return is_prose(column) and bool(2 * head.str.contains(" ").sum() > head.count())


def is_prose(column: pl.Series) -> bool:
    """Whether a column holds sentences or titles, most of them different."""
    if column.dtype != pl.String or (head := column.head(_GLANCE).drop_nulls()).is_empty():
        return False
    if head.n_unique() < len(head) / 2:
        return False
    if head.str.count_matches(_WORD).sum() >= _SENTENCE_WORDS * len(head):
        return True
    titles = head.unique()
    if column.n_unique() < _DIFFERENT_TITLES * column.count():  # its values can serve as categories
        return False
    # The words of a title are set apart by spaces, unlike a code's, and recur in other titles.
    if titles.str.count_matches(r"\S*\p{L}\p{L}\S*").sum() < _TITLE_WORDS * len(titles):
        return False
    uses = words_in(titles).explode().drop_nulls().unique_counts().to_numpy()
    recurring = uses[(uses >= _RECURRING) & (uses < len(titles))]
    return bool(recurring.sum() >= _RECURRING_SHARE * uses.sum())
