"""Regenerate the opcode tables and their goldens: python -m scripts.isa_tables"""

import argparse
from concurrent.futures import ProcessPoolExecutor
from functools import partial

from wavedbg.isa.instruction import Arch
from wavedbg.isa.tables import Provenance, table_path

from .goldens import golden_path, record_goldens
from .layout import write_json
from .llvm_mc import TOOL, command, version
from .table import learn_table


def regenerate(arch: Arch, *, goldens_only: bool) -> None:
    provenance = Provenance(
        tool=TOOL,
        version=version(),
        command=" ".join(command(arch, "{32,64}")),
        regenerate="python -m scripts.isa_tables",
    )
    header = {"provenance": provenance._asdict()}
    if not goldens_only:
        write_json(table_path(arch), {**header, **learn_table(arch)})
    write_json(golden_path(arch), {**header, **record_goldens(arch)})


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--goldens-only", action="store_true", help="keep the present tables")
    arguments = parser.parse_args()
    with ProcessPoolExecutor(len(Arch)) as pool:
        list(pool.map(partial(regenerate, goldens_only=arguments.goldens_only), Arch))


if __name__ == "__main__":
    main()
