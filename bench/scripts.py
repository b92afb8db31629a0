"""`bulk` to a file with a script, masks, a rename or a merge, beside the same without."""

from collections.abc import Iterator

from bench.backlog import WORKLOADS, load_schema
from bench.measure import SERVER_ARGUMENTS, Bench, Row, Usage
from rig import Server

SCRIPTS = {
    "none": "",
    "sets a column and removes one": "row.data.put('region', 'eu'); row.data.remove('note');",
    "reads every column": "for each (var value in row.data.values()) if (value === 'x') row.suppress();",
}
RULES = {
    "masks hash one column and drop one": ["--mask=*.*.email = hash, *.*.note = drop", "--mask_key=secret"],
    "a rename": ["--rename=shop.orders = sale.orders"],
    "a merge": ["--merge=shop.orders = sale.orders"],
}
FORMATS = ("maxwell", "avro")


def measure(bench: Bench) -> Iterator[Row]:
    output, script = bench.folder / "out", bench.folder / "script.js"
    with Server("8.4", SERVER_ARGUMENTS) as server:
        load_schema(server)
        bench.catch_up(server, bench.folder / "primed")
        rows = WORKLOADS["bulk"].write(server, bench)
        names = [*SCRIPTS, *RULES]
        runs: dict[tuple[str, str], list[Usage]] = {(form, name): [] for form in FORMATS for name in names}
        seconds: dict[tuple[str, str], float] = {}
        for form, name in list(runs) * bench.runs:
            script.write_text(f"function process_row(row) {{ {SCRIPTS.get(name)} }}")
            flags = ["--producer=file", f"--output_file={output}", f"--output_format={form}"]
            flags += [f"--javascript={script}"] if SCRIPTS.get(name) else RULES.get(name, [])
            usage = bench.catch_up(server, bench.copy_of(bench.folder / "primed"), flags)
            taken = output.stat().st_mtime - usage.started
            seconds[form, name] = min(taken, seconds.get((form, name), taken))
            runs[form, name].append(usage)
            output.unlink()

    for (form, name), usages in runs.items():
        yield {
            "Format": form,
            "Script": name,
            "Time": f"{seconds[form, name]:.2f} s",
            "Changes a second": f"{rows / seconds[form, name]:,.0f}",
            "Against none": f"{seconds[form, name] / seconds[form, 'none']:.2f}x",
            "Peak memory": f"{max(usage.peak_megabytes for usage in usages):.0f} MB",
        }
