import os
import shutil
import site
import sys
import venv

import pytest
from support import HEADER, SG101_SOURCE, check_file, get_codes

from flake8_stategraph.introspection import inspector

# Static analysis cannot resolve these definitions.
GENERATED_MODULE = """\
import operator, pathlib, typing
with open({log!r}, "a") as log:
    log.write("imported\\n")
exec("def one(a): return a\\ndef two(a, b): return b")
Base = eval("typing.TypedDict('Base', dict(bad=typing.Annotated[list, one], good=typing.Annotated[list, two]))")
"""
STATE_MODULE = f"""{HEADER}\
from generated import one, two
class State(TypedDict):
    bad: Annotated[list, one]
    good: Annotated[list, two]
"""


@pytest.fixture
def install_module(project, tmp_path_factory, monkeypatch):
    """Add a site directory to the linter's search path, and return a function that writes a module to it."""
    directory = tmp_path_factory.mktemp("lib") / "site-packages"
    directory.mkdir()
    monkeypatch.setenv("PYTHONPATH", str(directory))
    monkeypatch.syspath_prepend(directory)
    return lambda name, text: (directory / name).write_text(text)


@pytest.fixture
def import_log(tmp_path_factory):
    path = tmp_path_factory.mktemp("log") / "imports"
    path.touch()
    return path


def test_an_installed_object_is_inspected_once(project, install_module, import_log):
    install_module("generated.py", GENERATED_MODULE.format(log=str(import_log)))
    project.write_file("state.py", STATE_MODULE + "StateGraph(State)\n")
    assert project.run_flake8("--stategraph-runtime=off").codes == []
    assert import_log.read_text() == ""
    assert project.run_flake8().locations == ["state.py:6:26 SG101"]
    imports = import_log.read_text()
    project.write_file("state.py", STATE_MODULE + "StateGraph(State)  # edited\n")
    assert (project.run_check().codes, import_log.read_text()) == (["SG101"], imports)
    assert "fallback" in project.run_stategraph("explain", "state.py").stdout


@pytest.mark.parametrize("use", ["StateGraph(Base)", "class State(Base): pass\nStateGraph(State)"])
def test_an_installed_schema_or_base_is_inspected(project, install_module, import_log, use):
    install_module("generated.py", GENERATED_MODULE.format(log=str(import_log)))
    project.write_file("state.py", f"{HEADER}from generated import Base\n{use}\n")
    result = project.run_check()
    assert (result.codes, "'bad'" in result.stdout) == (["SG101"], True)


def test_a_module_resolved_from_source_is_not_imported(project, install_module, import_log):
    reducers = "def one(a): return a\ndef two(a, b): return b\n"
    install_module("generated.py", f"open({str(import_log)!r}, 'a').write('imported')\n{reducers}")
    project.write_file("state.py", STATE_MODULE)
    assert (project.run_check().codes, import_log.read_text()) == (["SG101"], "")


def test_project_code_runs_only_with_runtime_all(project, import_log):
    project.write_file("generated.py", GENERATED_MODULE.format(log=str(import_log)))
    project.write_file("state.py", STATE_MODULE + "StateGraph(State)\n")
    assert (project.run_check().codes, project.run_flake8().codes, import_log.read_text()) == ([], [], "")
    assert project.run_check("--runtime=all").codes == ["SG101"]
    project.write_file("generated.py", GENERATED_MODULE.format(log=str(import_log)).replace("one(a)", "one(a, b)"))
    assert project.run_flake8("--stategraph-runtime=all").codes == []


@pytest.mark.parametrize("import_mechanism", ["editable", "shadowing", "link", "path"])
def test_an_installed_package_cannot_import_project_code(
    project, install_module, import_log, import_mechanism, tmp_path_factory
):
    project.write_file("state.py", STATE_MODULE + "StateGraph(State)\n")
    code = project.write_file(
        "generated.py" if import_mechanism == "shadowing" else "lib/own.py",
        GENERATED_MODULE.format(log=str(import_log)),
    )
    if import_mechanism == "editable":
        install_module("own.pth", str(code.parent))
    prefix = f"import sys; sys.path.append({str(code.parent)!r})\n" if import_mechanism == "path" else ""
    install_module("generated.py", f"{prefix}exec('from own import *')\n")
    if import_mechanism == "link":
        (type(code)(sys.path[0]) / "own.py").symlink_to(code)
    assert (project.run_check().codes, import_log.read_text()) == ([], "")


def test_a_virtual_environment_in_the_project_is_only_read(project, import_log):
    project.write_file(".venv/pyvenv.cfg", "")
    project.write_file(".venv/bin/python", f"#!/bin/sh\necho started > {import_log}\n").chmod(0o755)
    project.write_file(
        ".venv/lib/python3.15/site-packages/generated.py",
        GENERATED_MODULE.format(log=str(import_log)) + "def one(a): ...",
    )
    project.write_file("state.py", STATE_MODULE + "StateGraph(State)\n")
    assert (project.run_check().codes, import_log.read_text()) == (["SG101"], "")


def test_the_python_option_names_another_environment(project, import_log, tmp_path_factory):
    prefix = tmp_path_factory.mktemp("environment")
    venv.create(prefix)
    (directory,) = prefix.glob("lib/*/site-packages")
    (directory / "langgraph.pth").write_text("\n".join(site.getsitepackages()))
    (directory / "generated.py").write_text(GENERATED_MODULE.format(log=str(import_log)))
    project.write_file("state.py", STATE_MODULE + "StateGraph(State)\n")
    assert project.run_check().codes == []
    assert project.run_check(f"--python={prefix}/bin/python").codes == ["SG101"]


@pytest.mark.parametrize(
    ("statement", "expected_count"),
    [
        ("import time; time.sleep(600)", 1),
        ("import os; os._exit(0)", 1),
        ("input()", 1),
        ("print('{noise' * 99_999)", 2),
    ],
)
def test_a_failing_child_process_loses_no_other_diagnostic(
    project, install_module, import_log, monkeypatch, statement, expected_count
):
    monkeypatch.setattr(inspector, "TIMEOUT_SECONDS", 2 if "sleep" in statement else 60)
    install_module("generated.py", f"{statement}\n{GENERATED_MODULE.format(log=str(import_log))}")
    path = project.write_file("state.py", f"from generated import one\n{SG101_SOURCE}    more: Annotated[list, one]\n")
    assert get_codes(check_file(path)) == ["SG101"] * expected_count


@pytest.mark.parametrize("start_method", ["fork", "spawn"])
def test_inspection_works_in_flake8_workers(project, install_module, import_log, start_method):
    install_module("generated.py", GENERATED_MODULE.format(log=str(import_log)))
    for name in ("a.py", "b.py"):
        project.write_file(name, STATE_MODULE + "StateGraph(State)\n")
    script = f"""
import multiprocessing, flake8.main.cli
multiprocessing.set_start_method({start_method!r})
flake8.main.cli.main(["--select=SG", "-j2"])
"""
    assert project.run_command(sys.executable, "-c", script).locations == ["a.py:6:26 SG101", "b.py:6:26 SG101"]


@pytest.fixture
def environment(tmp_path_factory):
    """Return the interpreter and site directory of a virtual environment that can import LangGraph."""
    prefix = tmp_path_factory.mktemp("environment")
    venv.create(prefix, system_site_packages=True)  # which also enables the user site directory
    (site_directory,) = prefix.glob("lib/*/site-packages")
    (site_directory / "langgraph.pth").write_text("\n".join(site.getsitepackages()))
    return prefix / "bin/python", site_directory


@pytest.mark.parametrize("runtime", ["off", "installed"])
def test_the_python_option_runs_no_startup_hook(project, import_log, environment, runtime):
    python, site_directory = environment
    for name in ("sitecustomize", "usercustomize", "pth_hook", "start_hook", "linecache", "json"):
        project.write_file(f"{name}.py", f"open({str(import_log)!r}, 'a').write('{name} ')\ndef run(): ...\n")
    (site_directory / "editable.pth").write_text(f"{project.root}\n")
    (site_directory / "hook.pth").write_text("import pth_hook\n")
    (site_directory / "entry.start").write_text("start_hook:run\n")
    (site_directory / "generated.py").write_text(GENERATED_MODULE.format(log=os.devnull))
    project.write_file("state.py", STATE_MODULE + "StateGraph(State)\n")
    command = project.run_check(f"--python={python}", f"--runtime={runtime}", "--no-cache")
    plugin = project.run_flake8(f"--stategraph-python={python}", f"--stategraph-runtime={runtime}", "state.py")
    expected_codes = [] if runtime == "off" else ["SG101"]
    assert (command.codes, plugin.codes, command.stderr + plugin.stderr) == (expected_codes, expected_codes, "")
    assert import_log.read_text() == ""


@pytest.mark.parametrize(("includes_system_sites", "expected_codes"), [(True, ["SG101"]), (False, [])])
def test_the_python_option_finds_the_user_site(project, tmp_path_factory, includes_system_sites, expected_codes):
    prefix, user_base = tmp_path_factory.mktemp("environment"), tmp_path_factory.mktemp("user")
    venv.create(prefix, system_site_packages=includes_system_sites)
    user_site = user_base / next(prefix.glob("lib/*/site-packages")).relative_to(prefix)
    user_site.mkdir(parents=True)
    (user_site / "generated.py").write_text("def one(a): return a\ndef two(a, b): return b\n")
    project.write_file("state.py", STATE_MODULE)
    result = project.run_check(f"--python={prefix}/bin/python", env={"PYTHONUSERBASE": str(user_base)})
    assert (result.codes, result.stderr) == (expected_codes, "")


@pytest.mark.parametrize("metadata", ["generated-1.dist-info/RECORD", "generated-1.egg-info/PKG-INFO"])
def test_reinstalling_a_package_with_normalised_mtimes_invalidates_the_cache(project, environment, metadata):
    python, site_directory = environment
    metadata_path = site_directory / metadata
    (site_directory / "generated.py").write_text("exec(open(__file__ + '.txt').read())\n")
    project.write_file("state.py", STATE_MODULE + "StateGraph(State)\n")

    def install_package(parameters):
        shutil.rmtree(metadata_path.parent, ignore_errors=True)
        metadata_path.parent.mkdir()
        metadata_path.touch()
        (site_directory / "generated.py.txt").write_text(f"def one({parameters}): ...\ndef two(a, b): ...\n")
        for path in (site_directory, *site_directory.rglob("*")):
            os.utime(path, (0, 0))

    install_package("a,*b")
    assert project.run_check(f"--python={python}").codes == ["SG101"]
    install_package("a, b")
    assert project.run_flake8(f"--stategraph-python={python}") == (0, "", "")


@pytest.fixture
def generated_environment(project, environment, import_log):
    """Return the prefix of an environment with the generated module, which the project imports."""
    python, site_directory = environment
    (site_directory / "generated.py").write_text(GENERATED_MODULE.format(log=str(import_log)))
    project.write_file("state.py", STATE_MODULE + "StateGraph(State)\n")
    return python.parents[1]


def test_the_python_option_takes_a_directory(project, generated_environment):
    assert project.run_check(f"--python={generated_environment}").codes == ["SG101"]
    assert project.run_check("--python=.").exit_status == 2


@pytest.mark.parametrize("variable", ["VIRTUAL_ENV", "CONDA_PREFIX"])
def test_the_activated_environment_runs_the_child(project, generated_environment, import_log, variable):
    env = {variable: str(generated_environment)}
    assert project.run_check().codes == project.run_check("--runtime=off", env=env).codes == []
    assert import_log.read_text() == ""
    assert project.run_check(env=env).codes == project.run_flake8(env=env).codes == ["SG101"]


def test_an_environment_in_the_project_runs_only_once_it_is_activated(project, generated_environment, import_log):
    prefix = project.root / ".venv"
    prefix.symlink_to(generated_environment)
    assert project.run_check().codes == project.run_check(env={"VIRTUAL_ENV": ".venv"}).codes == []
    assert import_log.read_text() == ""
    assert project.run_check(env={"VIRTUAL_ENV": str(prefix)}).codes == ["SG101"]


def test_the_activated_environment_does_not_import_project_code(project, generated_environment, import_log):
    (site_directory,) = generated_environment.glob("lib/*/site-packages")
    project.write_file("lib/own.py", GENERATED_MODULE.format(log=str(import_log)))
    (site_directory / "own.pth").write_text(f"{project.root / 'lib'}\nimport own\n")
    (site_directory / "generated.py").write_text("exec('from own import *')\n")
    result = project.run_check(env={"VIRTUAL_ENV": str(generated_environment), "PYTHONPATH": "lib"})
    assert (result.codes, import_log.read_text()) == ([], "")
