import pytest
from langgraph_runner import LangGraphRunner
from support import Project


@pytest.fixture(autouse=True)
def _isolate_environment(monkeypatch, tmp_path_factory):
    for name in ("VIRTUAL_ENV", "CONDA_PREFIX"):
        monkeypatch.delenv(name, raising=False)
    monkeypatch.setenv("STATEGRAPH_DEBUG", "1")
    monkeypatch.setenv("STATEGRAPH_CACHE_DIR", str(tmp_path_factory.mktemp("cache")))


@pytest.fixture
def project(tmp_path):
    return Project(tmp_path)


@pytest.fixture(scope="session")
def run_on_langgraph():
    with LangGraphRunner() as runner:
        yield runner.run_program
