"""The default of each XLA flag in an installed jaxlib, read from the build itself.

`XLA_FLAGS=--help` would list them, but newer builds cut that list off after 15,000 characters. Every build gives its
defaults as a serialised `CompileOptionsProto`, though, and its shared library holds the description of the message.
"""

import mmap
import re
from collections.abc import Iterator
from contextlib import suppress
from pathlib import Path

from google.protobuf import descriptor_pb2, descriptor_pool, message_factory
from google.protobuf.message import DecodeError

from bisect_perf.errors import MeasureError
from bisect_perf.model.environment import Environment
from bisect_perf.system import processes
from bisect_perf.system.locks import host
from bisect_perf.system.text import last_line

_ASK = "from jaxlib import xla_client; print(xla_client.CompileOptions().SerializeAsString().hex())"
_SECONDS = 120
_NAME = b"\n\x0cDebugOptions\x12"
"""A message's description starts with its name, as field 1. Its first field follows, as field 2."""
_LENGTH = re.compile(rb"\x22([\x80-\xff]{1,3}[\x00-\x7f])\Z")
"""It is itself field 4 of a file's description, so its length stands before it, in groups of seven bits."""
_Field = descriptor_pb2.FieldDescriptorProto


def _descriptions(library: Path) -> Iterator[descriptor_pb2.DescriptorProto]:
    with library.open("rb") as file, mmap.mmap(file.fileno(), 0, access=mmap.ACCESS_READ) as content:
        start = 0
        while (start := content.find(_NAME, start + 1)) > 0:
            if found := _LENGTH.search(content[start - 5 : start]):
                length = sum((byte & 127) << 7 * place for place, byte in enumerate(found[1]))
                with suppress(DecodeError):
                    yield descriptor_pb2.DescriptorProto.FromString(content[start : start + length])


def _read(options: descriptor_pb2.DescriptorProto, serialised: bytes) -> dict[str, str]:
    """Fields of types from other files are left out, since no plain flag sets them."""
    file = descriptor_pb2.FileDescriptorProto(name="flags.proto", package="xla")
    plain = file.message_type.add(name="DebugOptions", enum_type=options.enum_type)
    types = {"", *(f".xla.DebugOptions.{enum.name}" for enum in options.enum_type)}
    for each in (each for each in options.field if each.type_name in types):
        plain.field.add(
            name=each.name, number=each.number, label=each.label, type=each.type, type_name=each.type_name or None
        )
    # The options lie two messages deep, as field 3 of each.
    for outer, inner in (("Build", "DebugOptions"), ("Compile", "Build")):
        file.message_type.add(name=outer).field.add(name="inner", number=3, type_name=f".xla.{inner}")
    (pool := descriptor_pool.DescriptorPool()).Add(file)
    message = message_factory.GetMessageClass(pool.FindMessageTypeByName("xla.Compile")).FromString(serialised)
    values, flags = message.inner.inner, {}  # type: ignore[attr-defined]
    for each in plain.field:
        value, enum = getattr(values, each.name), values.DESCRIPTOR.fields_by_name[each.name].enum_type
        items = value if each.label == _Field.LABEL_REPEATED else [value]
        words = (enum.values_by_number[item].name if enum else str(item) for item in items)
        flags[each.name] = ",".join(word.lower() if each.type == _Field.TYPE_BOOL else word for word in words)
    return flags


def defaults(environment: Environment) -> dict[str, str]:
    """Each flag's name, with its value as `XLA_FLAGS` would spell it."""
    with host(alone=False):
        asked = processes.run([environment.python, "-c", _ASK], timeout=_SECONDS, env=environment.variables())
    if asked.status:
        raise MeasureError(f"jaxlib does not tell its defaults ({last_line(asked.output)})")
    libraries = (
        path for layer in environment.layers for path in layer.glob("jaxlib/*") if path.suffix in (".so", ".dylib")
    )
    for library in sorted(libraries, key=lambda path: -path.stat().st_size):
        for options in _descriptions(library):
            if any(field.name.startswith("xla_") for field in options.field):
                return _read(options, bytes.fromhex(asked.output.split()[-1]))
    raise MeasureError("jaxlib's libraries do not describe XLA's flags")
