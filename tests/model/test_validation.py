import pytest
from pydantic import TypeAdapter, ValidationError

from flake8_stategraph.model.validation import REJECTED_TYPES

SAMPLES = {str: "1", dict: {"1": 1}, int: 1, float: 1.0, bool: True}


@pytest.mark.parametrize("field_type", REJECTED_TYPES)
def test_pydantic_rejects_every_listed_type(field_type):
    value_types = REJECTED_TYPES[field_type]
    values = [SAMPLES.get(value_type) or value_type([("1", 1)]) for value_type in value_types]
    for value in (None, *values, *(value_type() for value_type in value_types)):
        with pytest.raises(ValidationError):
            TypeAdapter(field_type).validate_python(value)
