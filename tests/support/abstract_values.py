"""Abstract values in a form that is independent of the interpreter, and their inclusion test.

`match(real_value, condition)` returns the part of `condition` under which the abstract value can be `real_value`.
Conditions are the interpreter's path conditions; only `&`, `|` and `~` are applied to them.
A value `is_precise` if no part of it is unknown, and `is_exact` if no part has different alternatives either.
"""

from dataclasses import dataclass, field


def _require(is_satisfied, condition):
    return condition if is_satisfied else condition & ~condition


@dataclass
class AnyValue:
    kind: type = object
    is_precise = is_exact = False

    def match(self, real_value, condition):
        return _require(isinstance(real_value, self.kind), condition)


@dataclass
class Constant:
    value: object
    is_precise = is_exact = True

    def match(self, real_value, condition):
        # `==` alone would accept 1 for True.
        return _require(type(real_value) is type(self.value) and real_value == self.value, condition)


@dataclass
class UserObject:
    """A function, a class or an instance of a snippet's class."""

    is_precise = is_exact = False

    def match(self, real_value, condition):
        return _require(callable(real_value) or type(real_value).__module__ != "builtins", condition)


@dataclass
class Union:
    alternatives: list  # pairs of a condition and a value

    @property
    def is_precise(self):
        return all(value.is_precise for _, value in self.alternatives)

    @property
    def is_exact(self):
        return all(value.is_exact and value == self.alternatives[0][1] for _, value in self.alternatives)

    def __repr__(self):
        return f"Union({[value for _, value in self.alternatives]})"

    def match(self, real_value, condition):
        matched = _require(False, condition)
        for guard, value in self.alternatives:
            matched |= value.match(real_value, condition & guard)
        return matched


@dataclass
class Element:
    condition: object = field(repr=False)
    value: object
    is_repeated: bool = False  # occurs any number of times, including zero


@dataclass
class Collection:
    kind: type
    elements: list

    @property
    def is_precise(self):
        return all(element.value.is_precise and not element.is_repeated for element in self.elements)

    @property
    def is_exact(self):
        return all(element.value.is_exact and not element.is_repeated for element in self.elements)

    def match(self, real_value, condition):
        if not isinstance(real_value, self.kind):
            return _require(False, condition)
        match_elements = self._match_unordered if isinstance(real_value, set) else self._match_ordered
        return match_elements(list(real_value), condition)

    def _match_ordered(self, real_elements, condition):
        never = _require(False, condition)
        # prefixes[count] is the condition under which the elements so far produce real_elements[:count].
        prefixes = [condition] + [never] * len(real_elements)
        for index, element in enumerate(self.elements):
            if element.is_repeated:
                for count, real_element in enumerate(real_elements):
                    if self._match_repeated(index, real_element, never):
                        prefixes[count + 1] |= prefixes[count]
            else:
                guards = [prefix & element.condition for prefix in prefixes[:-1]]
                extended = map(element.value.match, real_elements, guards, strict=True)
                prefixes = [
                    (absent & ~element.condition) | present
                    for absent, present in zip(prefixes, [never, *extended], strict=True)
                ]
        return prefixes[-1]

    def _match_repeated(self, index, real_element, never):
        """Elements that one loop adds interleave, and each iteration has its own outcome of the unknown tests."""
        repeated = [element for element in self.elements[: index + 1] if element.is_repeated]
        return any(element.value.match(real_element, ~never) is not never for element in repeated)

    def _match_unordered(self, real_elements, condition):
        never = _require(False, condition)
        single = [element for element in self.elements if not element.is_repeated]
        for element in single:
            matched = ~element.condition
            for real_element in real_elements:
                matched |= element.value.match(real_element, condition)
            condition &= matched
        present = Union([(element.condition, element.value) for element in single])
        for real_element in real_elements:
            if not self._match_repeated(len(self.elements), real_element, never):
                condition = present.match(real_element, condition)
        return condition


@dataclass
class Mapping:
    entries: dict  # each key's Union; the key is absent when no alternative applies

    @property
    def is_precise(self):
        return all(value.is_precise for value in self.entries.values())

    @property
    def is_exact(self):
        return all(value.is_exact for value in self.entries.values())

    def match(self, real_value, condition):
        if not isinstance(real_value, dict) or not real_value.keys() <= self.entries.keys():
            return _require(False, condition)
        for key, value in self.entries.items():
            if key in real_value:
                condition = value.match(real_value[key], condition)
            else:
                for guard, _ in value.alternatives:
                    condition &= ~guard
        return condition
