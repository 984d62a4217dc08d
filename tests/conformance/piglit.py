"""Run piglit's OpenCL cases on the software GPU, and print the tally.

python -m tests.conformance.piglit [PATTERN]... [--arch A] [-O N] [--wave-size N] [--check]
"""

import argparse
import collections
import json
import sys
from fnmatch import fnmatch
from pathlib import Path

from tests.conformance import piglit_cases
from tests.conformance.configuration import ARCHS, Configuration
from tests.conformance.piglit_findings import audit
from tests.conformance.piglit_runs import PASSED, WRONG, judge, program
from wavedbg import isa
from wavedbg.softgpu.semantics import MEANINGS

# By configuration, the mnemonics in the kernels of the cases that pass.
MNEMONICS = Path(__file__).with_name("piglit_mnemonics.json")


def mnemonics(kernel):
    """Those in a kernel and its callees, reached or not, but for those that we would refuse."""
    found = set()
    for function in kernel.compiled.functions():
        code = kernel.compiled.code.read(function.address, function.size)
        for line in isa.disassemble(code, isa.Arch(kernel.arch), kernel.wave_size):
            instruction = line.decode()
            found.update(half.name for half in instruction.halves or (instruction,))
    return found & MEANINGS.keys()


def tally(names, configuration, *, check=False):
    """How many cases got each verdict, and the mnemonics of those that passed. Prints the wrong."""
    counts, seen = collections.Counter(), set()
    for suite in map(piglit_cases.read, names):
        passing = set()
        for case in suite.cases:
            kind, detail = judge(suite, case, configuration)
            if kind == PASSED:
                passing.add(case.kernel)
                if check:
                    kind, detail = audit(suite, case, configuration)
            counts[kind] += 1
            if kind == WRONG:
                print(f"{configuration}: {suite.name}: {case.name}: {detail}", flush=True)
        seen.update(*(mnemonics(program(suite, configuration)[name]) for name in passing))
    return counts, seen


def main():
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("patterns", nargs="*", default=["*"], help="files, such as 'builtin/int/*'")
    parser.add_argument("--arch", choices=ARCHS, help="one target, rather than both")
    parser.add_argument("-O", dest="opt", type=int, default=2)
    parser.add_argument("--wave-size", type=int, choices=(32, 64), default=32)
    parser.add_argument("--check", action="store_true", help="also check each case that passes")
    parser.add_argument("--write-mnemonics", action="store_true", help=f"update {MNEMONICS.name}")
    options = parser.parse_args()
    files = piglit_cases.files()
    names = [name for name in files if any(fnmatch(name, each) for each in options.patterns)]
    if not names:
        parser.error("no file matches")
    if options.write_mnemonics and len(names) < len(files):
        parser.error("--write-mnemonics needs a run of every file")

    wrong = 0
    for arch in [options.arch] if options.arch else ARCHS:
        configuration = Configuration(arch, options.opt, options.wave_size)
        counts, seen = tally(names, configuration, check=options.check)
        verdicts = ", ".join(f"{count} {kind}" for kind, count in counts.most_common())
        print(f"{configuration}: {counts.total()} cases: {verdicts}", flush=True)
        wrong += counts[WRONG]
        if options.write_mnemonics:
            recorded = json.loads(MNEMONICS.read_text()) | {str(configuration): sorted(seen)}
            MNEMONICS.write_text(json.dumps(recorded, indent=0, sort_keys=True) + "\n")
    return bool(wrong)


if __name__ == "__main__":
    sys.exit(main())
