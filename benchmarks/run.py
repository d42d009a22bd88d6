"""Times symbayes against its peers and at two sizes. Needs the test extra, and conjugate-models for one section.

python benchmarks/run.py [SECTION ...] runs the sections named, or all of them.
"""

import compileall
import sys
from pathlib import Path

import against_scipy
import against_sympy
import commands
import data_files
import formats
import gallery
import scaling

import symbayes

SECTIONS = {
    "sympy": against_sympy.run,
    "example": commands.against_peer,
    "hpd": against_scipy.run,
    "commands": commands.against_import,
    "gallery": gallery.run,
    "scaling": scaling.run,
    "formats": formats.run,
    "data": data_files.run,
}


def main(chosen):
    if unknown := set(chosen) - set(SECTIONS):
        sys.exit(f"no section called {', '.join(unknown)}; the sections are {', '.join(SECTIONS)}")
    # As pip does on installing, so that a checkout is timed like an installed copy.
    compileall.compile_dir(Path(symbayes.__file__).parent, quiet=1)
    for name in chosen or SECTIONS:
        print(f"\n== {name} ==")
        SECTIONS[name]()


if __name__ == "__main__":
    main(sys.argv[1:])
