"""The grammar of the differential tests' snippets, by language feature.

In a production, `$name` is a nonterminal and the suffix `_N` becomes a number that is unique to the expansion.
`$effect` mutates a container and rebinds no variable, so it is valid in a nested function. `$statement` may do both.
"""

INITIALIZATION = """\
a = 1
b = 2
text = 'x'
xs = [1, 2]
ys = [3]
table = {'k': 1}
other_table = {'m': 2}
members = {1}
output = None
"""
RESULT = "(a, b, text, xs, ys, table, other_table, members, output)"

# Productions that every snippet may use. The first group ends the recursion.
TERMINALS = {
    "int": ["0", "1", "2", "3", "a", "b"],
    "bool": ["True", "False", "flag", "flag", "other_flag", "(number > 1)", "(word == 'k')"],
    "str": ["''", "'k'", "'m'", "'a b'", "text"],
    "key": ["'k'", "'m'", "'n'"],
    "list": ["xs", "ys", "[]", "[2, 0]"],
    "dict": ["table", "other_table", "{}", "{'k': 3, 'n': 0}"],
    "any": ["None", "0", "1", "True", "False", "''", "'k'", "a"],
    "int_variable": ["a", "b"],
    "list_variable": ["xs", "ys"],
    "dict_variable": ["table", "other_table"],
    "iterable": ["[]", "[1, 2]", "(0, 1, 2)", "range(3)"],
    "effect": ["xs.append(4)", "ys.append(a)", "table['n'] = b"],
    "statement": ["a = 5", "b = a", "a += 1", "xs.append(b)"],
}
CORE = {
    "any": ["$int", "$str"],
    "list": ["[$int, $int]"],
    "dict": ["{$key: $int}"],
    "statement": ["$int_variable = $int", "text = $str", "output = $any", "$effect", "$statement\n$statement"],
}

FEATURES = {
    # Expressions
    "arithmetic": {"int": ["($int + $int)", "($int - $int)", "($int * $int)", "(-$int)", "($int + number)"]},
    "division_and_bits": {
        "int": ["($int // 2)", "($int % 3)", "($int ** 2)", "($int & $int)", "($int | $int)", "(~$int)", "($int << 1)"],
        "any": ["($int / 2)", "($int + 0.5)"],
    },
    "bool_arithmetic": {"any": ["(True + $int)", "(-True)", "(+True)", "(True | False)", "(True & $int)"]},
    "strings": {"str": ["($str + $str)", "($str * 2)", "f'{$int}-{$str}'", "($str + word)", "'a' 'b'"]},
    "string_formatting": {
        "str": ["f'{$str!r}'", "f'{$int:03}'", "f'{a=}'", "f'{$any}'", "('%s' % $int)", "'{}-{}'.format($int, $str)"]
    },
    "string_methods": {
        "str": ["$str.upper()", "$str.strip()", "$str.replace('k', 'z')", "'-'.join([$str, $str])", "$str[:1]"],
        "bool": ["$str.startswith('k')"],
        "any": ["$str.split()", "$str.partition(' ')", "list($str)"],
    },
    "comparisons": {
        "bool": ["($int == $int)", "($int != $int)", "($int < $int)", "($int >= $int)", "($int < $int <= $int)"]
    },
    "string_comparisons": {"bool": ["($str == $str)", "($str < $str)", "($str in $str)", "(word != $key)"]},
    "unknown_comparisons": {
        "bool": [
            "(number == $int)",
            "(number <= $int)",
            "($int < number)",
            "(number in (0, 2))",
            "(flag == other_flag)",
        ]
    },
    "mixed_comparisons": {"bool": ["($any == $any)", "(flag == 1)", "(number == True)", "(number == 1.0)"]},
    "container_comparisons": {
        "bool": ["($list == $list)", "($dict == $dict)", "(($int, $int) < ($int, $int))", "(members <= {1, 2})"]
    },
    "membership": {"bool": ["($int in $list)", "($key in $dict)", "($int not in members)", "(number in $list)"]},
    "none_identity": {"bool": ["((output) is None)", "(($any if $bool else None) is not None)", "(optional is None)"]},
    "bool_identity": {"bool": ["(a is True)", "([$any][0] is False)", "(number is True)", "(flag is True)"]},
    "container_identity": {"bool": ["(xs is ys)", "(xs is not xs[:])", "(table is dict(table))", "(ys is [3])"]},
    "boolean_operators": {
        "bool": ["($bool and $bool)", "($bool or $bool)", "(not $bool)", "(not $list)", "(not $any)"],
        "int": ["($int or $int)", "($int and $int)"],
        "any": ["($any or $any)", "($any and $any)", "(optional or $any)"],
    },
    "boolean_values": {"any": ["$bool", "bool($any)", "bool($dict)"]},
    "short_circuit_effects": {"effect": ["$bool and xs.append($int)", "$bool or ys.append($int)"]},
    "conditional_expressions": {
        "int": ["($int if $bool else $int)"],
        "key": ["($key if $bool else $key)"],
        "list": ["($list if $bool else $list)"],
        "dict": ["($dict if $bool else $dict)"],
    },
    "assignment_expressions": {
        "statement": ["if (a := $int) > 1:\n    $statement", "output = $bool and (b := $int)", "b = (a := $int) + a"]
    },
    "builtins": {
        "int": ["len($list)", "len($dict)", "len($str)", "max($int, $int)", "sum($list)", "abs($int)", "int('2')"],
        "str": ["str($int)"],
        "bool": ["any($list)", "all($list)"],
    },
    "iteration_builtins": {
        "list": ["sorted($list)", "list(reversed($list))", "sorted($list, reverse=True)", "list(filter(None, $list))"],
        "any": ["list(enumerate($list, 1))", "list(zip($list, $list))", "list(map(lambda x: x + 1, $list))"],
    },
    # Control flow
    "conditionals": {
        "statement": [
            "if $bool:\n    $statement",
            "if $bool:\n    $statement\nelse:\n    $statement",
            "if $bool:\n    $statement\nelif $bool:\n    $statement\nelse:\n    $statement",
        ]
    },
    "for_loops": {
        "statement": [
            "for x_N in $iterable:\n    a += x_N\n    $statement",
            "for x_N in $iterable:\n    if $bool:\n        continue\n    $statement",
            "for x_N in $iterable:\n    if x_N == $int or $bool:\n        break\n    $statement\nelse:\n    $statement",
            "for b in $iterable:\n    $effect",
        ]
    },
    "while_loops": {
        "statement": [
            "i_N = 0\nwhile i_N < 2:\n    i_N += 1\n    $statement",
            "i_N = 0\nwhile i_N < 2:\n    i_N += 1\n    if $bool:\n        break\n    $statement\n"
            "else:\n    $statement",
            "i_N = 0\nwhile True:\n    i_N += 1\n    if i_N < 2:\n        continue\n    $statement\n    break",
        ]
    },
    "unknown_loops": {
        "statement": [
            "for x_N in numbers:\n    $statement",
            "for x_N in numbers:\n    if x_N > 1:\n        break\n    $statement\nelse:\n    $statement",
            "for x_N in numbers:\n    if x_N == 1:\n        continue\n    $statement",
            "i_N = 0\nwhile i_N < number:\n    i_N += 1\n    $statement",
        ]
    },
    "loop_carried_dict_values": {
        "statement": [
            "for x_N in numbers:\n    a = table['k']\n    table['k'] = 7",
            "for x_N in numbers:\n    a = table.pop('k', 7)",
        ]
    },
    "mutation_during_iteration": {
        "statement": [
            "zs_N = [1, 2]\nfor x_N in zs_N:\n    a = x_N\n    if x_N == 1:\n        zs_N.append(7)",
            "zs_N = [1, 2, 3]\nfor x_N in zs_N:\n    a = x_N\n    zs_N.pop()",
        ]
    },
    "match_values": {
        "statement": [
            "match $int:\n    case 0 | 1:\n        $statement\n    case 2 if $bool:\n        $statement",
            "match word:\n    case 'k':\n        $statement\n    case _:\n        $statement",
        ]
    },
    "match_captures": {
        "statement": ["match $int:\n    case 1 as b:\n        $statement\n    case a:\n        $statement"]
    },
    "match_singletons": {
        "statement": [
            "match $any:\n    case True:\n        a = 7\n    case False:\n        a = 8\n    case None:\n        a = 9"
        ]
    },
    "match_structures": {
        "statement": [
            "match $list:\n    case [a]:\n        $statement\n    case [1, *ys]:\n        $statement",
            "match $dict:\n    case {'k': b}:\n        $statement\n    case _:\n        $statement",
            "match $any:\n    case int():\n        $statement\n    case str(text):\n        $statement",
        ]
    },
    "try_finally": {
        "statement": [
            "try:\n    $statement\nfinally:\n    $statement",
            "try:\n    $statement\nexcept ValueError:\n    $statement\nelse:\n    $statement",
        ]
    },
    "jumps_through_finally": {
        "statement": [
            "def f_N():\n    try:\n        return $int\n    finally:\n        $effect\na = f_N()",
            "for x_N in [1, 2]:\n    try:\n        if $bool:\n            break\n    finally:\n        $statement",
            "for x_N in [1, 2]:\n    try:\n        continue\n    finally:\n        $statement",
        ]
    },
    "exceptions": {
        "statement": [
            "try:\n    $statement\n    if $bool:\n        raise ValueError\n    $statement\n"
            "except ValueError:\n    $statement",
            "try:\n    a = $dict[$key]\nexcept KeyError:\n    $statement",
            "def f_N():\n    $effect\n    raise KeyError\ntry:\n    f_N()\nexcept KeyError:\n    $statement",
            "try:\n    a = 7\n    b = [0][number]\n    a = 8\nexcept IndexError:\n    output = a",
            "try:\n    try:\n        raise KeyError\n    finally:\n        $statement\n"
            "except KeyError:\n    $statement",
        ]
    },
    "context_managers": {
        "statement": [
            "class C_N:\n    def __enter__(self):\n        return $int\n"
            "    def __exit__(self, *error):\n        $effect\n"
            "with C_N() as a:\n    $statement",
            "with contextlib.suppress(KeyError):\n    a = 7\n    b = $dict[$key]\n    a = 8",
        ]
    },
    # Containers
    "aliasing": {
        "statement": ["$list_variable = $list", "$dict_variable = $dict", "z_N = $list\nz_N.append($int)"],
        "effect": ["[xs, ys][0].append($int)", "{'k': ys}['k'].append($int)"],
    },
    "list_growth": {"effect": ["$list_variable.append($int)", "$list_variable.extend($list)"]},
    "list_methods": {
        "effect": [
            "$list_variable.pop()",
            "$list_variable.remove(2)",
            "$list_variable.clear()",
            "$list_variable.reverse()",
            "$list_variable.sort()",
        ],
        "statement": ["a = $list_variable.pop(0)", "b = $list.count(1)", "b = xs.index(2)"],
    },
    "list_insertion": {"effect": ["$list_variable.insert($int, $int)", "xs.insert(0, 7)"]},
    "list_operators": {"list": ["($list + $list)", "[*$list, $int]", "list($list)", "$list.copy()", "($list * 2)"]},
    "list_subscripts": {
        "int": ["$list[0]", "$list[-1]", "xs[number]"],
        "list": ["$list[1:]", "$list[::-1]", "$list[:]"],
    },
    "list_item_assignment": {"effect": ["xs[0] = $int", "xs[-1] += $int", "del xs[0]", "ys[:] = $list"]},
    "augmented_assignment": {
        "statement": [
            "$int_variable -= $int",
            "text += $str",
            "z_N = $list_variable\nz_N += $list",
            "z_N = $dict_variable\nz_N |= $dict",
        ]
    },
    "in_place_repetition": {"statement": ["z_N = $list_variable\nz_N *= 2"]},
    "tuples": {
        "any": ["($int, $str)", "(($int,) + ($int,))", "tuple($list)", "(*$list, $int)"],
        "int": ["($int, $int)[1]"],
        "statement": ["z_N = ($int,)\noutput = z_N\nz_N += ($int,)"],
    },
    "sets": {
        "effect": ["members.add($int)", "members.update($list)", "members.discard($int)"],
        "statement": ["members = {$int, $int}", "members = set($list)"],
    },
    "set_operators": {
        "statement": [
            "members = members | {$int}",
            "members = members - {$int}",
            "members = members & {$int}",
            "z_N = members\nz_N |= {$int}",
        ]
    },
    "in_place_set_operators": {
        "statement": ["z_N = members\nz_N -= {1}", "z_N = members\nz_N &= {$int}", "z_N = members\nz_N ^= {$int}"]
    },
    "set_length": {"int": ["len({$int, $int})", "len({number, 1})"]},
    "set_update_methods": {
        "effect": [
            "members.difference_update({1})",
            "members.intersection_update({$int})",
            "members.symmetric_difference_update({$int})",
        ]
    },
    "name_lists": {
        "statement": ["output = sorted(['m', text, 'k'])", "output = dict.fromkeys(['m', text, 'm'], $int)"]
    },
    "set_iteration": {"statement": ["xs = list({3, 1, 2})", "for a in {2, 1}:\n    pass"]},
    "dict_access": {
        "int": ["$dict[$key]", "$dict.get($key, $int)", "$dict.get(word, $int)"],
        "any": ["$dict.get($key)"],
        "effect": ["$dict_variable[$key] = $int", "table['k'] += $int", "del table['k']", "table[word] = $int"],
    },
    "dict_methods": {
        "effect": ["$dict_variable.update($dict)", "$dict_variable.update(n=$int)", "$dict_variable.clear()"],
        "statement": [
            "a = $dict_variable.pop($key, $int)",
            "b = $dict_variable.setdefault($key, $int)",
            "table.popitem()",
        ],
    },
    "dict_construction": {
        "dict": [
            "{**$dict, $key: $int}",
            "($dict | $dict)",
            "dict($dict, n=$int)",
            "$dict.copy()",
            "dict([($key, $int)])",
        ]
    },
    "dict_iteration": {"any": ["list($dict)", "list($dict.items())"], "list": ["list($dict.values())"]},
    "dict_order": {
        "statement": [
            "z_N = {'k': 1, 'm': 2}\ndel z_N['k']\nz_N['k'] = 3\noutput = list(z_N)",
            "z_N = {}\nif $bool:\n    z_N['k'] = 1\nz_N['m'] = 2\nz_N['k'] = 3\noutput = list(z_N)",
        ]
    },
    "dict_views": {"statement": ["z_N = table.keys()\ntable['n'] = $int\noutput = list(z_N)"]},
    "comprehensions": {
        "list": [
            "[x + $int for x in $iterable]",
            "[x for x in $list if x != $int]",
            "[x * y for x in $iterable for y in (1, 2) if $bool]",
            "[a for a in $iterable]",
        ],
        "dict": ["{key: value + $int for key, value in $dict.items()}"],
        "any": ["{x % 2 for x in $iterable}", "tuple(x for x in $iterable)"],
    },
    "unknown_comprehensions": {
        "list": ["[$int for x in numbers]", "[x for x in numbers if x > 1]"],
        "dict": ["{$key: x for x in numbers}"],
    },
    "iterators": {
        "statement": [
            "z_N = (x for x in [1, 2])\nlist(z_N)\nys = list(z_N)",
            "z_N = (x + a for x in [1, 2])\na = 7\nys = list(z_N)",
            "z_N = iter([1, 2])\nnext(z_N)\na = next(z_N)",
            "def f_N():\n    $effect\n    yield $int\nys = list(f_N())",
        ]
    },
    "unpacking": {
        "statement": [
            "a, b = b, a",
            "a, (b, text) = $int, ($int, $str)",
            "a, *ys = [$int, *$list]",
            "*xs, b = [*$list, $int]",
            "a = b = $int",
            "a, b = numbers",
        ]
    },
    # Functions
    "functions": {
        "statement": [
            "def f_N(x):\n    if $bool:\n        return x\n    $effect\n    return $int\na = f_N($int)",
            "def f_N(z):\n    z.append($int)\noutput = f_N($list)",
            "def f_N(x):\n    return 1 if x < 1 else x * f_N(x - 1)\nb = f_N(2)",
        ],
        "int": ["(lambda x: x + $int)($int)"],
    },
    "defaults": {
        "statement": [
            "def f_N(x, y=$int, *, z=$int):\n    return x, y, z\n$statement\noutput = f_N($int), f_N(z=$int, x=$int)",
            "def f_N(x, z=[]):\n    z.append(x)\n    return z\nf_N($int)\nys = f_N($int)",
        ]
    },
    "variadic_parameters": {
        "statement": [
            "def f_N(x=0, *args, **kwargs):\n    return x, args, kwargs\noutput = f_N(*$list, $int, **$dict)",
            "def f_N(k=0, m=0, **kwargs):\n    return k, m, kwargs\noutput = f_N(**$dict)",
            "def f_N(x=0, *args):\n    return x, args\noutput = f_N(*numbers, $int)",
        ]
    },
    "positional_only_parameters": {
        "statement": ["def f_N(k=0, /, **kwargs):\n    return k, kwargs\noutput = f_N(k=$int)"]
    },
    "closures": {
        "statement": [
            "def f_N(x):\n    return lambda y: x + y + a\ng_N = f_N($int)\n$statement\nb = g_N($int)",
            "z_N = [lambda: x for x in (1, 2)]\na = z_N[0]()",
            "z_N = [lambda x=x: x for x in (1, 2)]\na = z_N[0]()",
        ]
    },
    "nonlocal": {
        "statement": [
            "def f_N(x):\n    def g():\n        nonlocal x\n        if $bool:\n"
            "            x += $int\n        return x\n"
            "    return g\ng_N = f_N($int)\noutput = g_N(), g_N()"
        ]
    },
    "global": {
        "statement": [
            "def f_N(x):\n    global counter\n    if $bool:\n        counter += x\nf_N($int)\n$statement\na = counter"
        ]
    },
    "decorators": {
        "statement": [
            "def d_N(f):\n    @functools.wraps(f)\n    def g(*args, **kwargs):\n        return f(*args, **kwargs) * 2\n"
            "    return g\n@d_N\ndef f_N(x):\n    return x + $int\na = f_N($int)",
            "def d_N(x):\n    return lambda f: lambda: [x, *f()]\n"
            "@d_N(1)\n@d_N(2)\ndef f_N():\n    return [$int]\noutput = f_N()",
            "def f_N(x, y):\n    return x - y\na = functools.partial(f_N, y=$int)($int)",
        ]
    },
    "decorator_evaluation_order": {
        "statement": [
            "def d_N(x):\n    xs.append(x)\n    return lambda f: f\n@d_N(7)\n@d_N($int)\ndef f_N():\n    pass"
        ]
    },
    "cached_functions": {
        "statement": [
            "@functools.cache\ndef f_N(x=0, y=0):\n    $effect\n    return x - y\noutput = f_N($int), f_N(1), f_N(y=1)"
        ]
    },
    # Classes
    "instance_attributes": {
        "statement": [
            "class C_N:\n    def __init__(self, x):\n        self.x = x\n    def add(self, y):\n        self.x += y\n"
            "c_N = C_N($int)\nalias_N = c_N\nif $bool:\n    alias_N.add($int)\noutput = c_N.x, C_N($int).x"
        ]
    },
    "class_attributes": {
        "statement": [
            "class C_N:\n    x = $int\n    z = []\nc_N = C_N()\nc_N.z.append($int)\noutput = c_N.x, C_N.z",
            "class C_N:\n    x = $int\nc_N = C_N()\nC_N.x = $int\na = c_N.x",
            "class C_N:\n    x = $int\nc_N = C_N()\nc_N.x = $int\noutput = c_N.x, C_N.x",
        ]
    },
    "conditional_attributes": {
        "statement": [
            "class C_N:\n    x = 7\nc_N = C_N()\nif $bool:\n    c_N.x = $int\na = c_N.x",
            "class B_N:\n    x = 7\nclass C_N(B_N):\n    if $bool:\n        x = $int\na = C_N.x",
        ]
    },
    "attribute_deletion": {"statement": ["class C_N:\n    x = 7\nc_N = C_N()\nc_N.x = $int\ndel c_N.x\na = c_N.x"]},
    "attribute_builtins": {
        "statement": [
            "class C_N:\n    k = $int\noutput = getattr(C_N(), $key, 7), hasattr(C_N(), $key)",
            "class C_N:\n    k = 7\nc_N = C_N()\nsetattr(c_N, $key, $int)\na = c_N.k",
        ]
    },
    "instance_dict": {"statement": ["class C_N:\n    k = 7\nc_N = C_N()\nc_N.__dict__['k'] = $int\na = c_N.k"]},
    "class_scope": {
        "statement": [
            "class C_N:\n    a = 7\n    z = [a for x in (1,)]\n    def f(self):\n        return a\n"
            "output = C_N.z, C_N().f()"
        ]
    },
    "method_kinds": {
        "statement": [
            "class B_N:\n    x = $int\n    @classmethod\n    def f(cls):\n        return cls.x\n    @staticmethod\n"
            "    def g(y):\n        return y\nclass C_N(B_N):\n    x = $int\noutput = C_N.f(), B_N().f(), C_N().g($int)"
        ]
    },
    "inheritance": {
        "statement": [
            "class B_N:\n    def __init__(self, x):\n        self.x = x\n    def f(self):\n        return [self.x]\n"
            "class C_N(B_N):\n    def __init__(self):\n        super().__init__($int)\n    def f(self):\n"
            "        return [$int, *super().f()]\nys = C_N().f()",
            "class A_N:\n    x = $int\nclass B_N:\n    x = y = $int\nclass C_N(A_N, B_N):\n"
            "    pass\noutput = C_N.x, C_N().y",
        ]
    },
    "diamond_inheritance": {
        "statement": [
            "class A_N:\n    x = 7\nclass B_N(A_N):\n    pass\nclass C_N(A_N):\n    x = $int\n"
            "class D_N(B_N, C_N):\n    pass\na = D_N.x",
            "class A_N:\n    def f(self):\n        return [0]\n"
            "class B_N(A_N):\n    def f(self):\n        return [1, *super().f()]\n"
            "class C_N(A_N):\n    def f(self):\n        return [$int, *super().f()]\n"
            "class D_N(B_N, C_N):\n    pass\nys = D_N().f()",
        ]
    },
    "c3_linearization": {
        "statement": [
            "class A_N:\n    x = $int\nclass B_N:\n    x = 7\nclass C_N:\n    pass\nclass D_N(A_N, B_N):\n    pass\n"
            "class E_N(A_N, C_N):\n    pass\nclass F_N(D_N, E_N):\n    pass\na = F_N.x",
        ]
    },
    "explicit_super": {
        "statement": [
            "class A_N:\n    def f(self):\n        return $int\nclass B_N(A_N):\n    def f(self):\n        return 7\n"
            "class C_N(B_N):\n    def f(self):\n        return super(B_N, self).f()\na = C_N().f()"
        ]
    },
    "properties": {
        "statement": [
            "class C_N:\n    def __init__(self):\n        self.x = $int\n    @property\n    def y(self):\n"
            "        return self.x + $int\nc_N = C_N()\nb = c_N.y\nc_N.x = $int\na = c_N.y"
        ]
    },
    "property_setters": {
        "statement": [
            "class C_N:\n    x = 0\n    @property\n    def y(self):\n        return self.x\n    @y.setter\n"
            "    def y(self, value):\n        self.x = value + 1\nc_N = C_N()\nc_N.y = $int\noutput = c_N.x, c_N.y"
        ]
    },
    "cached_properties": {
        "statement": [
            "class C_N:\n    @functools.cached_property\n    def z(self):\n        return []\n"
            "c_N = C_N()\nc_N.z.append($int)\nys = c_N.z"
        ]
    },
    "special_methods": {
        "statement": [
            "class C_N:\n    def __call__(self, x):\n        return x + $int\na = C_N()($int)",
            "class C_N:\n    def __len__(self):\n        return 0\na = 7 if C_N() else 8",
            "class C_N:\n    def __getattr__(self, name):\n        return name\ntext = C_N().x",
            "class C_N:\n    def __getitem__(self, x):\n        return x\na = C_N()[$int]",
        ]
    },
    "object_protocol_hooks": {
        "statement": [
            "class C_N:\n    def __eq__(self, other):\n        return False\nc_N = C_N()\na = 7 if c_N == c_N else 8",
            "class C_N:\n    def __setattr__(self, name, x):\n        object.__setattr__(self, name, x + 1)\n"
            "c_N = C_N()\nc_N.x = $int\na = c_N.x",
            "class D_N:\n    def __get__(self, instance, owner):\n        return $int\nclass C_N:\n"
            "    x = D_N()\na = C_N().x",
            "class B_N:\n    def __init_subclass__(cls):\n        $effect\nclass C_N(B_N):\n    pass",
            "class C_N:\n    def __new__(cls):\n        return $int\na = C_N()",
            "class C_N:\n    def __setitem__(self, key, x):\n        xs.append(x)\nC_N()[0] = $int",
        ]
    },
    "dataclasses": {
        "statement": [
            "@dataclasses.dataclass\nclass C_N:\n    x: int\n    y: int = $int\n"
            "    z: list = dataclasses.field(default_factory=list)\n"
            "c_N = C_N($int)\nc_N.z.append($int)\noutput = c_N.x, c_N.y, c_N.z, C_N(0, y=$int).y",
            "@dataclasses.dataclass\nclass C_N:\n    x: int\n    def __post_init__(self):\n"
            "        self.x += 1\na = C_N($int).x",
        ]
    },
    "isinstance_of_builtins": {
        "bool": ["isinstance($any, int)", "isinstance($any, (str, bool))", "isinstance($list, list | dict)"]
    },
    "isinstance_of_none": {"bool": ["isinstance($any, int | None)", "isinstance(None, type(None))"]},
    "isinstance_of_classes": {
        "statement": [
            "class B_N:\n    pass\nclass C_N(B_N):\n    pass\nc_N = C_N() if $bool else B_N()\n"
            "a = 7 if isinstance(c_N, C_N) else 8\nb = 7 if isinstance(c_N, B_N) else 8",
            "class C_N(dict):\n    pass\na = 7 if isinstance(C_N(), dict) else 8",
            "class C_N:\n    pass\na = 7 if isinstance($any, C_N) else 8",
        ]
    },
}
