"""Makes one file access or import fail in the processes that a test starts, through an audit hook."""

_SITECUSTOMIZE = """\
import multiprocessing, os, signal, sys
def fail(event, arguments):
    if event in ("open", "import") and {target!r} in str(arguments[0]):
        {statement}
sys.addaudithook(fail)
"""


def inject_fault(project, monkeypatch, target, statement="raise RuntimeError('injected')"):
    """Execute `statement` whenever the path of an opened file or the name of an imported module contains `target`."""
    path = project.write_file(
        "site-packages/sitecustomize.py", _SITECUSTOMIZE.format(target=target, statement=statement)
    )
    monkeypatch.setenv("PYTHONPATH", str(path.parent))
    monkeypatch.setenv("STATEGRAPH_DEBUG", "")
