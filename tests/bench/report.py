"""Prints results as a Markdown table, which reads well in a terminal and goes into the docs."""

from collections.abc import Iterable, Mapping, Sequence

from bench.measure import Result


def megabytes(count: float) -> str:
    return f"{count / 1e6:,.1f} MB"


def milliseconds(seconds: float) -> str:
    return f"{seconds * 1000:,.1f} ms"


def _cells(result: Result, yardsticks: Mapping[str, Result]) -> list[str]:
    if result.failure:
        return [result.name, "failed", *[""] * (len(yardsticks) + 3)]
    return [
        result.name,
        f"{result.rate:,.0f}",
        *(
            "" if other.failure else f"{result.rate / other.rate:.2f}"
            for other in yardsticks.values()
        ),
        f"{result.seconds:.1f} s",
        "" if result.cpu_seconds is None else f"{result.cpu_seconds:.1f} s",
        ", ".join(map(megabytes, result.peak_bytes)),
    ]


def print_rows(heading: Sequence[str], rows: Iterable[Sequence[str]]) -> None:
    """The first column names the row, and the rest are figures."""
    lines = [heading, *rows]
    widths = [max(map(len, column)) for column in zip(*lines, strict=True)]
    lines.insert(1, ["-" * width for width in widths])
    print()
    for name, *figures in lines:
        aligned = (cell.rjust(width) for cell, width in zip(figures, widths[1:], strict=True))
        print("|", " | ".join([name.ljust(widths[0]), *aligned]), "|", flush=True)


def print_table(
    job: str, unit: str, results: Sequence[Result], yardsticks: Mapping[str, Result]
) -> None:
    ratios = [f"Ratio to {name}" for name in yardsticks]
    title = f"{job} of {results[0].items:,} {unit}"
    print_rows(
        [title, f"{unit.capitalize()}/s", *ratios, "Time", "Client CPU", "Peak RSS"],
        [_cells(result, yardsticks) for result in results],
    )
    for result in results:
        if result.failure:
            print(f"\n{result.name} failed: {result.failure}", flush=True)
