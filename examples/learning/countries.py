"""Learns rules for the region of a country with countries.tl, and scores them on the tasks S1 to S3.

DATA is the folder data/countries of the repository uclnlp/ntp.
"""

import argparse
import re
import subprocess
from collections.abc import Iterable, Sequence
from pathlib import Path
from tempfile import TemporaryDirectory

PROGRAM = Path(__file__).with_suffix(".tl")
TASKS = ("S1", "S2", "S3")

# Rocktäschel and Riedel, End-to-End Differentiable Proving (2017), table 1. They describe 20 test countries, not 24.
PUBLISHED = {"NTP": (90.83, 87.40, 56.68), "ComplEx": (99.37, 87.95, 48.44)}

Row = Sequence[str]


def facts(file: Path, relation: str) -> list[Row]:
    return re.findall(rf"^{relation}\((.+),(.+)\)\.$", file.read_text(encoding="utf-8"), re.MULTILINE)


def names(file: Path) -> list[str]:
    return file.read_text(encoding="utf-8").split()


def write_inputs(data: Path, task: str, validate: bool, folder: Path) -> None:
    regions, asked = names(data / "regions.txt"), names(data / "test.txt")
    truth = [(country, place) for country, place in facts(data / "countries.nl", "locatedIn") if place in regions]
    if validate:
        # The regions of many countries in dev.txt are given in the training sets; those of these are not.
        given = facts(data / "countries_S1.nl", "locatedIn")
        asked = [country for country, region in truth if (country, region) not in given and country not in asked]
    inputs: dict[str, Iterable[Row]] = {
        "locatedIn": facts(data / f"countries_{task}.nl", "locatedIn"),
        "neighborOf": facts(data / f"countries_{task}.nl", "neighborOf"),
        "Region": ([region] for region in regions),
        "Question": ([country] for country in asked),
        "Answer": (fact for fact in truth if fact[0] in asked),
    }
    for name, rows in inputs.items():
        (folder / f"{name}.facts").write_text("".join("\t".join(row) + "\n" for row in rows), encoding="utf-8")


def spelled(atoms: Row) -> str:
    """The rule whose body is a chain of these atoms. A tilde reverses one."""
    stops = ["x", *"zw"[: len(atoms) - 1], "y"]
    body = (
        f"{atom[1:]}({end}, {start})" if atom.startswith("~") else f"{atom}({start}, {end})"
        for atom, start, end in zip(atoms, stops, stops[1:], strict=False)
    )
    return f"locatedIn(x, y) <- {', '.join(body)}."


def learn(tl: str, data: Path, task: str, validate: bool) -> float:
    """Prints the heaviest rules of a task, and returns its AUC-PR."""
    with TemporaryDirectory() as temporary:
        inputs, trained, results = Path(temporary), Path(temporary, "trained"), Path(temporary, "results")
        write_inputs(data, task, validate, inputs)
        settings = ["--steps", "300", "--learning-rate", "0.1"]
        subprocess.run(
            [tl, "train", PROGRAM, "-F", inputs, "-D", trained, *settings], check=True, stdout=subprocess.PIPE
        )
        subprocess.run([tl, "run", PROGRAM, "-F", inputs, "-F", trained, "-D", results], check=True)
        lines = (line for file in results.glob("Weight*.tsv") for line in file.read_text(encoding="utf-8").splitlines())
        rules = sorted(((float(row[-1]), row[:-1]) for row in map(str.split, lines)), reverse=True)
        print(f"{task}: the heaviest of {len(rules)} rules")
        for weight, atoms in rules[:10]:
            print(f"{weight:7.2f}  {spelled(atoms)}")
        return float((results / "AreaUnderCurve.tsv").read_text())


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data", metavar="DATA", type=Path)
    parser.add_argument("--tl", default="tl", help="the command to run")
    parser.add_argument("--validate", action="store_true", help="score 24 other countries, as for tuning")
    arguments = parser.parse_args()
    ours = [learn(arguments.tl, arguments.data, task, arguments.validate) for task in TASKS]
    print(f"\n{'AUC-PR':20}", *(f"{task:>6}" for task in TASKS))
    for name, figures in [("tl", ours), *((f"{name}, published", row) for name, row in PUBLISHED.items())]:
        print(f"{name:20}", *(f"{figure:6.2f}" for figure in figures))


if __name__ == "__main__":
    main()
