"""The `stategraph` command. Its imports are lazy, so that each subcommand loads only what it uses."""

import argparse
import contextlib
import os
import re
import signal
from types import FrameType
lazy import traceback
lazy from importlib.util import find_spec

from flake8_stategraph import __version__
from flake8_stategraph.diagnostics import format_path
from flake8_stategraph.engine.internal_errors import format_internal_error
from flake8_stategraph.frontends.command import (
    ERROR_STATUS,
    UsageError,
    create_report_settings,
    create_settings,
    describe_internal_errors,
    find_files,
    finish_command,
    print_lines,
    split_list,
)
from flake8_stategraph.frontends.options import BASELINE_HELP, OPTIONS
from flake8_stategraph.frontends.report_settings import Configuration
from flake8_stategraph.frontends.streams import open_streams, print_message
from flake8_stategraph.project.settings import SettingError, Settings
lazy from flake8_stategraph.coverage import CoverageReport
lazy from flake8_stategraph.engine.checker import Checker
lazy from flake8_stategraph.frontends import coverage_formats
lazy from flake8_stategraph.frontends.batch import check_files
lazy from flake8_stategraph.frontends.check_command import run_check
lazy from flake8_stategraph.frontends.explain import renderers
lazy from flake8_stategraph.frontends.explain.description import describe_model, remove_duplicates
lazy from flake8_stategraph.frontends.lsp.server import Server
lazy from flake8_stategraph.frontends.lsp.session import Session
lazy from flake8_stategraph.frontends.model_queries import query_files
lazy from flake8_stategraph.frontends.rule_documentation import (
    format_rule_list,
    format_rule_page,
    format_rule_reference,
)
lazy from flake8_stategraph.rules.registry import RULES


class _TerminationRequest(KeyboardInterrupt):
    """Raised on SIGTERM. As with Ctrl-C, unwinding the stack kills child processes and removes temporary files."""


def main(arguments: list[str] | None = None) -> int:
    signal.signal(signal.SIGTERM, _raise_termination_request)
    try:
        with open_streams():
            options = _create_parser().parse_args(arguments)
            status: int = options.handler(options)
    except _TerminationRequest:
        return 128 + signal.SIGTERM
    except KeyboardInterrupt:
        return 128 + signal.SIGINT
    except Exception as error:  # uncaught, it would exit with 1, which means findings
        with contextlib.suppress(OSError):
            _print_error(error)
        return ERROR_STATUS
    return status


def _raise_termination_request(signal_number: int, frame: FrameType | None) -> None:
    raise _TerminationRequest


def _print_error(error: Exception) -> None:
    match error:
        case BrokenPipeError():
            pass  # the reader has exited, as `head` does
        case SettingError() | OSError():
            print_message(f"stategraph: {error}")
        case _ if os.environ.get("STATEGRAPH_DEBUG"):
            traceback.print_exception(error)
        case _:
            print_message(f"stategraph: {format_internal_error(error)}")


def _create_parser() -> argparse.ArgumentParser:
    parser = argparse.ArgumentParser(
        prog="stategraph", description="Finds faults in LangGraph code without running it."
    )
    parser.add_argument("--version", action="version", version=f"%(prog)s {__version__}")
    commands = parser.add_subparsers(title="commands", metavar="COMMAND", required=True)

    check_parser = commands.add_parser("check", help="check files, notebooks and directories")
    check_parser.set_defaults(handler=lambda options: run_check(options))  # the lambda keeps the import lazy
    check_parser.add_argument(
        "--format", choices=("full", "concise", "json", "github", "gitlab", "sarif"), default="full"
    )
    check_parser.add_argument(
        "--statistics", action="store_true", help="print only the number of findings of each rule"
    )
    check_parser.add_argument("--exit-zero", action="store_true", help="exit with 0 even if there are findings")
    check_parser.add_argument(
        "--stdin-filename", metavar="PATH", help="check standard input as the content of this file"
    )
    check_parser.add_argument("-w", "--watch", action="store_true", help="check again whenever a file changes")
    write_options = check_parser.add_mutually_exclusive_group()
    write_options.add_argument(
        "--update-baseline", action="store_true", help="record the current findings in the baseline"
    )
    write_options.add_argument("--fix", action="store_true", help="apply the safe fixes")
    write_options.add_argument("--diff", action="store_true", help="print what --fix would change, and change nothing")
    check_parser.add_argument(
        "--unsafe-fixes", action="store_true", help="include fixes that may change what code does"
    )

    coverage_parser = commands.add_parser("coverage", help="list what was not analysed, why, and what to do about it")
    coverage_parser.set_defaults(handler=_run_coverage)
    coverage_parser.add_argument("--format", choices=("text", "json"), default="text")
    coverage_parser.add_argument(
        "--fail-under",
        type=_parse_percentage,
        default=0,
        metavar="PERCENT",
        help="exit with 1 if a smaller share of the nodes is fully analysed",
    )

    explain_parser = commands.add_parser("explain", help="show the channels, writers and parallel steps of graphs")
    explain_parser.set_defaults(handler=_run_explain)
    explain_parser.add_argument("--format", choices=("table", "json", "mermaid"), default="table")

    rule_parser = commands.add_parser("rule", help="list the rules, or print one's page")
    rule_parser.set_defaults(handler=_run_rule)
    rule_parser.add_argument("code", nargs="?", metavar="CODE")
    rule_parser.add_argument("--all", action="store_true", help="print every page")

    lsp_parser = commands.add_parser("lsp", help="run the language server on standard input and output")
    lsp_parser.set_defaults(handler=_run_lsp)
    lsp_parser.add_argument("--stdio", action="store_true", help=argparse.SUPPRESS)  # some clients always pass it

    for command in (check_parser, coverage_parser, explain_parser):
        command.add_argument("paths", nargs="*", default=["."], metavar="PATH", help="default: the working directory")
        command.add_argument("--tracked", action="store_true", help="in directories, only the files that git tracks")
    for command in (check_parser, lsp_parser):
        for name, description in (
            ("--select", "report only these codes or prefixes"),
            ("--extend-select", "also report these codes or prefixes"),
            ("--ignore", "do not report these codes or prefixes"),
        ):
            command.add_argument(name, type=_split_codes, action="extend", metavar="CODES", help=description)
        command.add_argument("--baseline", metavar="PATH", help=BASELINE_HELP)
    for command in (check_parser, coverage_parser, explain_parser, lsp_parser):
        command.add_argument(
            "--exclude",
            type=_split_patterns,
            action="extend",
            metavar="PATTERNS",
            help="comma-separated globs of the files and directories to skip",
        )
        for name, metavar, description in OPTIONS:
            command.add_argument(f"--{name}", metavar=metavar, help=description)
        command.add_argument(
            "--no-cache", dest="use_cache", action="store_false", help="neither read nor write the cache"
        )
    return parser


def _split_codes(text: str) -> list[str]:
    return split_list(text.replace(" ", ","))


def _split_patterns(text: str) -> list[str]:
    """A comma between braces belongs to its glob."""
    return [part.strip() for part in re.findall(r"(?:\{[^}]*\}|[^,])+", text) if part.strip()]


def _parse_percentage(text: str) -> float:
    with contextlib.suppress(ValueError):
        if 0 <= (percentage := float(text.removesuffix("%"))) <= 100:
            return percentage
    raise argparse.ArgumentTypeError(f"expected a number from 0 to 100, not {text!r}")


def _find_files(options: argparse.Namespace, settings: Settings) -> list[str]:
    return find_files(options, settings, Configuration(create_report_settings(options)))


def _run_coverage(options: argparse.Namespace) -> int:
    settings = create_settings(options)
    documents, report = check_files(_find_files(options, settings), settings, use_cache=options.use_cache)
    unchecked_files = [
        (path, diagnostic.message)
        for path, _, diagnostics in documents
        for diagnostic in diagnostics
        if diagnostic.code == "SG001"
    ]
    render = coverage_formats.render_json if options.format == "json" else coverage_formats.render_text
    print_lines(render(report, unchecked_files))
    failure = _check_threshold(report, options.fail_under, has_unchecked_files=bool(unchecked_files))
    errors = describe_internal_errors(documents)
    messages = [*errors, f"stategraph: {failure}"] if failure else errors
    return finish_command(messages, bool(errors), has_results=bool(failure))


def _check_threshold(report: CoverageReport, threshold: float, *, has_unchecked_files: bool) -> str | None:
    """Return why `report` does not meet `--fail-under`, if it does not."""
    if not threshold:
        return None
    if has_unchecked_files or not report.node_count:
        cause = "a file was not checked" if has_unchecked_files else "no node was found"
        return f"--fail-under={threshold:g} is not met, because {cause}"
    if 100 * report.analysed_node_count / report.node_count < threshold:
        return f"coverage of {coverage_formats.format_percentage(report)} is below --fail-under={threshold:g}"
    return None


def _run_explain(options: argparse.Namespace) -> int:
    settings = create_settings(options)
    descriptions, errors = query_files(
        _find_files(options, settings),
        Checker(settings, use_cache=options.use_cache),
        describe_model,
        named_paths=set(map(os.path.abspath, options.paths)),
    )
    renderer_by_format = {
        "table": renderers.render_table,
        "json": renderers.render_json,
        "mermaid": renderers.render_mermaid,
    }
    if descriptions or not errors:
        print_lines(renderer_by_format[options.format](remove_duplicates(descriptions)))
    messages = [f"stategraph: {format_path(path)}: {message}" for path, message in errors]
    return finish_command(messages, bool(errors), has_results=False)


def _run_rule(options: argparse.Namespace) -> int:
    if options.code is None:
        print(format_rule_reference() if options.all else format_rule_list())
    elif rule := next((rule for rule in RULES if options.code.lower() in (rule.code.lower(), rule.name)), None):
        print(format_rule_page(rule), end="")
    else:
        raise UsageError(f"there is no rule {options.code!r}; `stategraph rule` lists them")
    return 0


def _run_lsp(options: argparse.Namespace) -> int:
    if find_spec("pygls") is None:
        raise UsageError("the language server needs pygls; install flake8-stategraph with its [lsp] extra")
    # pygls would catch the handlers' exceptions and then block on stdin. The server has nothing to clean up.
    for signal_number in (signal.SIGINT, signal.SIGTERM):
        signal.signal(signal_number, signal.SIG_DFL)
    session = Session(create_settings(options), create_report_settings(options), use_cache=options.use_cache)
    return Server(session).serve_client()
