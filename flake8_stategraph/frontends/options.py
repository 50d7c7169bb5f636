"""The settings that flake8 and the command both take as options."""

BASELINE_HELP = "report only the findings that this baseline file does not hold"
OPTIONS = (
    (
        "runtime",
        "MODE",
        "what may be imported, in a child process, when source cannot decide an object: "
        "off, installed (the default; never the project's own code) or all",
    ),
    ("python", "PATH", "the interpreter whose packages the project uses, or the directory of its environment"),
    ("source-roots", "DIRECTORIES", "comma-separated directories or globs from which imports are resolved first"),
    ("langgraph-version", "VERSION", "the version of LangGraph that the project runs on, such as 0.6"),
    ("target-version", "VERSION", "the version of Python that the project runs on, such as py312"),
)
