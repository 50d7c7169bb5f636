import sys

SCRIPT = """
import dataclasses, sys
from flake8_stategraph.syntax.parser_import import import_libcst
before = dataclasses.dataclass, sys.get_lazy_imports(), sys.get_lazy_imports_filter()
{statement}
assert before == (dataclasses.dataclass, sys.get_lazy_imports(), sys.get_lazy_imports_filter())
import libcst, libcst.matchers
module = libcst.parse_module("total = count + 1")
print(module, module == module.deep_clone(), len({{module, module}}))
print(len(libcst.matchers.findall(module, libcst.matchers.Name())))
"""


def test_libcst_behaves_as_after_a_plain_import(project):
    actual, expected = (
        project.run_command(sys.executable, "-c", SCRIPT.format(statement=statement))
        for statement in ("import_libcst()", "pass")
    )
    assert (actual.exit_status, actual.stdout) == (0, expected.stdout)
