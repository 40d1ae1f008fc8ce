"""Remakes answers.json, for all models or those named:  ask_cmdstan.py CMDSTAN SCRATCH [MODEL.stan ...]

CMDSTAN is a built CmdStan. The models become one unoptimised program in SCRATCH, compiled by clang++. If TBB is not
on the compiler's paths, name its folders in CXXFLAGS and LDFLAGS.
"""

import json
import os
import subprocess
import sys
from pathlib import Path

import cases


def build(cmdstan: Path, scratch: Path, models: list[Path]) -> Path:
    math = cmdstan / "stan/lib/stan_math"
    folders = [cmdstan / "stan/src", math, *cmdstan.glob("stan/lib/rapidjson*"), *math.glob("lib/eigen*")]
    folders += [*math.glob("lib/boost*"), *math.glob("lib/sundials*/include"), *math.glob("lib/sundials*/src/sundials")]
    compiler = ["clang++", "-std=c++17", "-w", "-pthread", "-D_REENTRANT", "-DBOOST_DISABLE_ASSERTS", "-DUSING_R"]
    compiler += ["-DTBB_INTERFACE_NEW", *(f"-I{folder}" for folder in folders), *os.getenv("CXXFLAGS", "").split()]
    header = scratch / "common.pch"
    if not header.exists():
        common = ["-fpch-instantiate-templates", "-xc++-header", cases.FOLDER / "ask_cmdstan.cpp"]
        subprocess.run([*compiler, *common, "-o", header], check=True)

    program = scratch / models[0].stem
    text, calls = "", ""
    for model in models:
        translation = scratch / f"{model.stem}.hpp"
        subprocess.run([cmdstan / "bin/stanc", model, f"--o={translation}"], check=True)
        code = translation.read_text().replace(f"model_base_crtp<{model.stem}_model>", "PlainModel")
        code = code.replace("model_base_crtp(0)", "PlainModel(0)").replace("const final", "const")
        text += code.replace("using stan_model", f"using {model.stem}_t")
        calls += f'if (std::string(argv[1]) == "{model.stem}") answer<{model.stem}_t>();\n'
    source = program.with_suffix(".cpp")
    source.write_text(f"{text}\nint main(int, char **argv) {{\n{calls}}}\n")
    libraries = [*sorted(math.glob("lib/sundials*/lib/*.a")), "-ltbb", *os.getenv("LDFLAGS", "").split()]
    subprocess.run([*compiler, "-include-pch", header, source, *libraries, "-o", program], check=True)
    return program


def ask(program: Path, name: str, shape: str) -> list[list[list[float]]]:
    """The density, gradient and output columns at each point."""
    path = program.with_suffix(".json")
    path.write_text(json.dumps(cases.data(shape)))
    with subprocess.Popen([program, name], stdin=subprocess.PIPE, stdout=subprocess.PIPE, text=True) as process:
        assert process.stdin and process.stdout
        print(path, cases.POINTS, file=process.stdin, flush=True)
        points = cases.points(int(process.stdout.readline()))
        print(*(x for point in points for x in point), file=process.stdin, flush=True)
        lines = [[float(word) for word in line.split()] for line in process.stdout]
    if process.returncode:
        raise ValueError(f"CmdStan failed on {name} with the {shape} data")
    return [lines[3 * p : 3 * p + 3] for p in range(cases.POINTS)]


def main() -> None:
    cmdstan, scratch, *models = (Path(argument).resolve() for argument in sys.argv[1:])
    models = models or sorted(cases.FOLDER.glob("*.stan"))
    program = build(cmdstan, scratch, models)
    answers = json.loads(cases.ANSWERS.read_text()) if cases.ANSWERS.exists() else {}
    for model in models:
        for shape in cases.SHAPES:
            answers[f"{model.stem} {shape}"] = [
                [float(f"{number:.12g}") for number in (*density, *cases.digest(gradient), *cases.digest(columns))]
                for density, gradient, columns in ask(program, model.stem, shape)
            ]
    rows = (f'"{key}": {json.dumps(answers[key], separators=(",", ":"))}' for key in sorted(answers))
    cases.ANSWERS.write_text("{\n" + ",\n".join(rows).replace(".0,", ",").replace(".0]", "]") + "\n}\n")


if __name__ == "__main__":
    main()
