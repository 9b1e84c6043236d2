"""What a wheel holds."""

import zipfile
import zlib
from collections.abc import Iterable, Mapping
from functools import cached_property
from pathlib import Path

from packaging.metadata import RawMetadata, parse_email
from packaging.requirements import InvalidRequirement, Requirement
from packaging.utils import canonicalize_name

_CODE = (".py", ".so", ".pyd", ".dylib")


def needs(metadata: RawMetadata, markers: Mapping[str, str], extras: Iterable[str] = ()) -> list[Requirement]:
    """The requirements that apply, without their markers."""
    own, wanted = canonicalize_name(metadata["name"]), {"", *extras}
    found = []
    for line in metadata.get("requires_dist", []):
        try:
            requirement = Requirement(line)
        except InvalidRequirement:  # Old releases hold lines that no installer accepts any more.
            continue
        if not requirement.marker or any(requirement.marker.evaluate({**markers, "extra": e}) for e in wanted):
            requirement.name, requirement.marker = canonicalize_name(requirement.name), None
            if requirement.name != own:
                found.append(requirement)
            elif not requirement.extras <= wanted:
                return needs(metadata, markers, wanted | requirement.extras)
    return found


class Wheel:
    """`origin` is `wheel` for one from the index, else what it was built from: `sdist`, `tag` or `commit`.

    With `edits` it is a `patch`: the wheel at `path`, with some files replaced, added or, for None, removed.
    """

    def __init__(self, path: Path, origin: str = "wheel", edits: Mapping[str, bytes | None] | None = None) -> None:
        self.path, self.origin, self.edits = path, origin, dict(edits or {})

    def edited(self, edits: Mapping[str, bytes | None]) -> "Wheel":
        return Wheel(self.path, "patch", edits)

    @cached_property
    def _listing(self) -> list[zipfile.ZipInfo]:
        with zipfile.ZipFile(self.path) as archive:
            return archive.infolist()

    @cached_property
    def files(self) -> dict[str, int]:
        """The checksum of each file that it installs."""
        own = {f.filename: f.CRC for f in self._listing if ".dist-info/" not in f.filename and not f.is_dir()}
        kept = {name: checksum for name, checksum in own.items() if name not in self.edits}
        return kept | {name: zlib.crc32(content) for name, content in self.edits.items() if content is not None}

    def read(self, name: str) -> bytes:
        if (edited := self.edits.get(name)) is not None:
            return edited
        with zipfile.ZipFile(self.path) as archive:
            return archive.read(name)

    @cached_property
    def metadata(self) -> RawMetadata:
        names = (file.filename for file in self._listing if file.filename.endswith(".dist-info/METADATA"))
        return parse_email(self.read(min(names, key=len)))[0]

    @property
    def modules(self) -> list[str]:
        """The names that it makes importable."""
        return sorted({name.split("/")[0].split(".")[0] for name in self.files if name.endswith(_CODE)})

    def differences(self, other: "Wheel") -> list[str]:
        return sorted({name for name, _ in self.files.items() ^ other.files.items()})
