"""A signal stops the command and every process that it started."""

import os
import select
import signal
import subprocess
import sys

import pytest
from support import HEADER, SG101_SOURCE

TIMEOUT_SECONDS = 60
# The fallback's child imports this, and keeps the FIFO open until it exits.
BLOCKING_MODULE = """\
import os, time
os.write(os.open({fifo_path!r}, os.O_WRONLY), b"x")
time.sleep(120)
exec("def merge(current, update): return update")
"""
IMPORTER_SOURCE = f"""{HEADER}\
from blocking import merge
class State(TypedDict):
    notes: Annotated[list, merge]
StateGraph(State)
"""


def start_command(project, *arguments):
    return subprocess.Popen(
        [sys.executable, "-P", "-m", "flake8_stategraph", *arguments],
        cwd=project.root,
        env={**os.environ, "PYTHON_CPU_COUNT": "2", "TMPDIR": str(project.root)},
        stdin=subprocess.PIPE,
        stdout=subprocess.PIPE,
        stderr=subprocess.PIPE,
        process_group=0,
        preexec_fn=lambda: signal.signal(signal.SIGINT, signal.SIG_DFL),  # a background job inherits SIG_IGN
    )


def read_byte(file):
    assert select.select([file], [], [], TIMEOUT_SECONDS)[0]
    return os.read(file.fileno(), 1)


@pytest.mark.parametrize("file_count", [1, 4], ids=["serial", "workers"])
@pytest.mark.parametrize(
    ("send_signal", "signal_number", "expected_status"),
    [(os.killpg, signal.SIGINT, 130), (os.kill, signal.SIGTERM, 143), (os.kill, signal.SIGKILL, -9)],
)
def test_a_signal_leaves_no_process_running(project, file_count, send_signal, signal_number, expected_status):
    fifo_path = project.root / "fifo"
    os.mkfifo(fifo_path)
    project.write_file("blocking.py", BLOCKING_MODULE.format(fifo_path=str(fifo_path)))
    project.write_file("state0.py", IMPORTER_SOURCE)
    for index in range(1, file_count):
        project.write_file(f"state{index}.py", SG101_SOURCE + "# padding\n" * 8000)
    with (
        open(os.open(fifo_path, os.O_RDONLY | os.O_NONBLOCK), "rb") as fifo,
        start_command(project, "check", "--runtime=all") as process,
    ):
        assert read_byte(fifo) == b"x"
        send_signal(process.pid, signal_number)
        # Workers inherit both pipes, so end of file means that they have exited too.
        assert (process.communicate(timeout=TIMEOUT_SECONDS)[0], process.returncode) == (b"", expected_status)
        assert read_byte(fifo) == b""


def test_sigterm_stops_a_command_that_is_blocked_on_its_output(project):
    project.write_file(
        "state.py", SG101_SOURCE + "".join(f"    key{index}: Annotated[list, tidy]\n" for index in range(600))
    )
    with start_command(project, "check") as process:
        assert read_byte(process.stdout) == b"s"
        process.terminate()
        assert process.wait(TIMEOUT_SECONDS) == 143


@pytest.mark.parametrize("signal_number", [signal.SIGINT, signal.SIGTERM])
def test_a_signal_stops_the_language_server(project, signal_number):
    request = b'{"jsonrpc": "2.0", "id": 1, "method": "initialize", "params": {"capabilities": {}}}'
    with start_command(project, "lsp") as process:
        os.write(process.stdin.fileno(), b"Content-Length: %d\r\n\r\n%b" % (len(request), request))
        assert read_byte(process.stdout) == b"C"
        process.send_signal(signal_number)
        assert process.wait(TIMEOUT_SECONDS) == -signal_number
