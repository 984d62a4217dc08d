"""Keeping the user's macros out of our headers, where `-D n=64` would replace every `n`.

Each header that a source can name includes <wavedbg_hide_macros.h> first and
<wavedbg_restore_macros.h> last. `#undef` needs a literal name, so each compilation writes the two.
"""

import re
from collections.abc import Sequence
from pathlib import Path

# These are meant for the headers.
_SETTINGS = re.compile(r"_[_A-Z]\w*|NDEBUG|WAVEDBG_\w+")
_DEFINITION = re.compile(r"(?:^|\0)-D\0?([A-Za-z_]\w*)", re.ASCII)


def write_shields(folder: Path, flags: Sequence[str]) -> None:
    names = [
        name for name in _DEFINITION.findall("\0".join(flags)) if not _SETTINGS.fullmatch(name)
    ]
    hide = (f'#pragma push_macro("{name}")\n#undef {name}\n' for name in names)
    restore = (f'#pragma pop_macro("{name}")\n' for name in names)
    (folder / "wavedbg_hide_macros.h").write_text("".join(hide))
    (folder / "wavedbg_restore_macros.h").write_text("".join(restore))
