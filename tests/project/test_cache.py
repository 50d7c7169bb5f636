import os
import shutil
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import pytest
from support import IMPORTER_SOURCE, INVALID_REDUCER, REPOSITORY_ROOT, SG101_SOURCE, VALID_REDUCER

from flake8_stategraph.project import cache
from flake8_stategraph.project.files import FileSystem


def list_entries():
    return [path for path in Path(os.environ["STATEGRAPH_CACHE_DIR"]).rglob("*") if path.is_file()]


def test_a_cached_run_parses_nothing(project):
    project.write_file("state.py", SG101_SOURCE)
    uncached, cached = (project.run_stategraph("check", env={"PYTHONPROFILEIMPORTTIME": "1"}) for _ in range(2))
    assert (uncached.stdout, "libcst" in uncached.stderr, "libcst" in cached.stderr) == (cached.stdout, True, False)


def test_an_edit_that_keeps_size_and_mtime_invalidates_the_entry(project):
    project.write_file("graph.py", IMPORTER_SOURCE)
    path = project.write_file("reducers.py", VALID_REDUCER)
    assert project.run_check().codes == []
    before = path.stat()
    project.write_file("reducers.py", VALID_REDUCER.replace(", ", ",*"))
    os.utime(path, ns=(before.st_atime_ns, before.st_mtime_ns))
    assert (path.stat().st_size, project.run_check().codes) == (before.st_size, ["SG101"])


def test_a_new_file_that_resolves_or_shadows_an_import_invalidates_the_entry(project):
    project.write_file("app/graph.py", IMPORTER_SOURCE)
    assert project.run_check().codes == []
    project.write_file("reducers.py", INVALID_REDUCER)
    assert project.run_check().codes == ["SG101"]
    project.write_file("app/reducers.py", VALID_REDUCER)
    assert project.run_check().codes == []


@pytest.mark.parametrize(
    "corrupt", [lambda data: data[:-9], lambda data: data.replace(b"SG101", b"SG102"), lambda data: b"\xff"]
)
def test_a_corrupt_entry_is_ignored(project, corrupt):
    project.write_file("state.py", SG101_SOURCE)
    uncached = project.run_check()
    (entry,) = list_entries()
    entry.write_bytes(corrupt(entry.read_bytes()))
    assert project.run_check() == uncached


def test_an_unwritable_cache_is_ignored(project):
    regular_file = project.write_file("state.py", SG101_SOURCE)
    result = project.run_check(env={"STATEGRAPH_CACHE_DIR": str(regular_file / "cache")})
    assert (result.codes, result.stderr) == (["SG101"], "")


def test_concurrent_runs_have_equal_results(project):
    for index in range(10):
        project.write_file(f"state{index}.py", SG101_SOURCE)
    with ThreadPoolExecutor(4) as pool:
        (result,) = set(pool.map(lambda _: project.run_check(), range(8)))
    assert len(result.codes) == 10


def test_the_cache_can_be_disabled(project):
    project.write_file("state.py", SG101_SOURCE)
    assert project.run_check("--no-cache").codes == project.run_flake8("--stategraph-no-cache").codes == ["SG101"]
    assert list_entries() == []


def test_the_entry_count_is_bounded(monkeypatch):
    monkeypatch.setattr(cache, "ENTRIES_PER_DIRECTORY", 2)
    store = cache.Cache(cache.get_default_cache_directory())
    for key in range(1500):
        store.store(key, "", FileSystem(), [])
    assert 256 < len(list_entries()) <= 2 * 256


def test_reinstalling_the_linter_with_normalised_mtimes_invalidates_entries(project, tmp_path_factory):
    package = tmp_path_factory.mktemp("installation") / "flake8_stategraph"
    project.write_file("state.py", SG101_SOURCE)

    def install_and_check(code):
        shutil.rmtree(package, ignore_errors=True)
        shutil.copytree(REPOSITORY_ROOT / package.name, package, ignore=shutil.ignore_patterns("__pycache__"))
        for path in package.rglob("*.py"):
            path.write_bytes(path.read_bytes().replace(b"SG101", code))
        for path in package.rglob("*"):
            os.utime(path, (0, 0))
        return project.run_check(env={"PYTHONPATH": str(package.parent)}).codes

    assert install_and_check(b"SG101") == ["SG101"]
    assert install_and_check(b"SG102") == ["SG102"]
