"""Translating stored values to labels."""

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from dsdlkit.errors import DataError
from dsdlkit.model.labels import VOID, LabelTable

stored = st.integers(-2, 6) | st.sampled_from([255, 2**40])


@given(st.integers(0, 5), st.dictionaries(stored, st.integers(VOID, 6)), st.data())
def test_few_values_or_many_get_what_the_table_lists(unchanged, changes, data):
    labels = {value: value for value in range(unchanged)} | changes
    values = data.draw(st.lists(st.integers(0, unchanged) | stored, min_size=1, max_size=3))
    column = np.tile(values, data.draw(st.sampled_from([1, 70_000])))
    if labels.keys() >= set(values):
        expected = np.resize([labels[value] for value in values], len(column))
        assert np.array_equal(LabelTable(labels).of(column), expected)
    else:
        with pytest.raises(DataError, match="is no class"):
            LabelTable(labels).of(column)
