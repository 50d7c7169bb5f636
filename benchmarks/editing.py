"""Measures the latency after an edit, relative to one run of langgraph-lint."""

import argparse
import asyncio
import itertools
import shutil
import statistics
import subprocess
import tempfile
import time
from collections.abc import Callable
from pathlib import Path

from apps import generate_graph_source
from lsprotocol import types
from measure import DEFAULT_PLUGINS, STATEGRAPH, Measurement, build_flake8_command, measure_command, measure_interleaved
from pygls.lsp.client import LanguageClient

EXAMPLE = Path(__file__).parent.parent / "examples" / "research_app"
EDIT_COUNT = 1000


def benchmark_commands(
    app: Path, measure_baseline: Callable[[], Measurement], round_count: int, cache_directory: str
) -> None:
    edits = itertools.count()

    def make_benchmark(command: list[str], *, is_edited: bool) -> Callable[[], Measurement]:
        def run_benchmark() -> Measurement:
            for path in app.glob("*.py") if is_edited else ():
                path.write_text(f"{path.read_text().partition('# edit')[0]}# edit {next(edits)}\n")
            return measure_command(command, app, STATEGRAPH_CACHE_DIR=cache_directory)

        return run_benchmark

    flake8 = build_flake8_command(*DEFAULT_PLUGINS, "flake8-stategraph")
    benchmarks = {
        "edited, flake8 on the graph's file": make_benchmark([*flake8, "graph.py"], is_edited=True),
        "edited, flake8 on the directory": make_benchmark(flake8, is_edited=True),
        "edited, stategraph check": make_benchmark([STATEGRAPH, "check"], is_edited=True),
        "unchanged, stategraph check": make_benchmark([STATEGRAPH, "check"], is_edited=False),
    }
    measurements = measure_interleaved(round_count, {"baseline": measure_baseline, **benchmarks})
    for name in benchmarks:
        print_speedup(name, measurements[name].wall_seconds, measurements["baseline"].wall_seconds)


def benchmark_file_without_graph(round_count: int) -> None:
    directory = Path(statistics.__file__).parent
    bare_command, plugin_command = (
        [*build_flake8_command(*DEFAULT_PLUGINS, *extra), "fnmatch.py"] for extra in ([], ["flake8-stategraph"])
    )
    measurements = measure_interleaved(
        round_count,
        {
            "bare": lambda: measure_command(bare_command, directory),
            "plugin": lambda: measure_command(plugin_command, directory),
        },
    )
    ratio = measurements["plugin"].wall_seconds / measurements["bare"].wall_seconds
    print(f"{'a file with no graph code':36} {ratio:.3f}x bare flake8")


async def benchmark_language_server(app: Path, measure_baseline: Callable[[], Measurement]) -> None:
    text, uri = generate_graph_source(node_count=26), (app / "graph.py").as_uri()
    (app / "graph.py").write_text(text)
    published: asyncio.Queue[object] = asyncio.Queue()
    client = LanguageClient("benchmark", "1")
    client.feature(types.TEXT_DOCUMENT_PUBLISH_DIAGNOSTICS)(lambda params: published.put_nowait(params))
    await client.start_io(STATEGRAPH, "lsp")
    await client.initialize_async(types.InitializeParams(types.ClientCapabilities()))
    client.text_document_did_open(types.DidOpenTextDocumentParams(types.TextDocumentItem(uri, "python", 0, text)))
    await published.get()
    latencies, baseline_latencies, memory_samples = [], [], []
    for edit in range(1, EDIT_COUNT + 1):
        change = types.TextDocumentContentChangeWholeDocument(text.replace("> 13", f"> {edit}"))
        start = time.perf_counter()
        document = types.VersionedTextDocumentIdentifier(edit, uri)
        client.text_document_did_change(types.DidChangeTextDocumentParams(document, [change]))
        await published.get()
        latencies.append(time.perf_counter() - start)
        if edit % 100 == 0:
            baseline_latencies.append(measure_baseline().wall_seconds)
            memory_samples.append(
                int(subprocess.check_output(["ps", "-o", "rss=", "-p", str(client._server.pid)])) // 1024
            )
    await client.shutdown_async(None)
    client.exit(None)
    await client.stop()
    print_speedup(
        f"language server, {text.count(chr(10))} lines",
        statistics.median(latencies),
        statistics.median(baseline_latencies),
    )
    print(f"{'its memory after each 100 edits':36} {' '.join(map(str, memory_samples))} MB")


def print_speedup(name: str, seconds: float, baseline_seconds: float) -> None:
    durations = f"{seconds * 1000:.0f} ms against {baseline_seconds * 1000:.0f} ms"
    print(f"{name:36} {baseline_seconds / seconds:5.1f}x faster  ({durations})", flush=True)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("langgraph_lint", help="the langgraph-lint executable")
    parser.add_argument("--app", type=Path, default=EXAMPLE, help="a directory whose graph.py defines `graph`")
    parser.add_argument("--rounds", type=int, default=21)
    options = parser.parse_args()
    with tempfile.TemporaryDirectory() as temporary_directory:
        app = Path(shutil.copytree(options.app, Path(temporary_directory, "app")))

        def measure_baseline() -> Measurement:
            return measure_command([options.langgraph_lint, "graph:graph"], app, PYTHONPATH=".")

        benchmark_commands(app, measure_baseline, options.rounds, f"{temporary_directory}/cache")
        benchmark_file_without_graph(5 * options.rounds)
        asyncio.run(benchmark_language_server(app, measure_baseline))


if __name__ == "__main__":
    main()
