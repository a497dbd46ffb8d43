"""Records as JSON values, and back. Reading follows the records' type hints and accepts nothing else."""

import base64
import dataclasses
import functools
import types
import typing
import zlib
from typing import Any

_PLAIN_BYTES = 256  # up to here bytes are hexadecimal, so that a person can read and edit them
_MAX_BYTES = 16 << 20  # in one document, after decompression
_MAX_INTEGER = 1 << 128


def encode(value: Any) -> Any:
    """`value` as plain JSON data. Fields that hold their default are left out."""
    if isinstance(value, bytes):
        if len(value) <= _PLAIN_BYTES:
            return value.hex()
        return {"zlib": base64.b64encode(zlib.compress(value)).decode()}
    kind: Any = type(value)
    if _is_record(kind):
        defaults = _defaults(kind)
        fields = {name: getattr(value, name) for name in _hints(kind)}
        return {name: encode(item) for name, item in fields.items() if name not in defaults or item != defaults[name]}
    if isinstance(value, dict):
        keys = sorted(value) if all(isinstance(key, int) for key in value) else value
        return {str(key): encode(value[key]) for key in keys}
    if isinstance(value, tuple | list):
        return [encode(item) for item in value]
    return value


class Decoder:
    """Reads one document. Whatever does not fit its type raises ValueError, naming the field."""

    def __init__(self) -> None:
        self._room = _MAX_BYTES

    def decode(self, hint: Any, data: Any, where: str) -> Any:
        origin, arguments = typing.get_origin(hint), typing.get_args(hint)
        if hint is Any:
            return data
        if origin in (types.UnionType, typing.Union):
            return self.decode(next((h for h in arguments if _resembles(h, data)), arguments[0]), data, where)
        if not _resembles(hint, data):
            raise ValueError(f"{where} is missing something or has the wrong type")
        if origin is tuple:
            hints = [arguments[0]] * len(data) if arguments[-1] is ... else arguments
            if len(hints) != len(data):
                raise ValueError(f"{where} must have {len(hints)} items")
            return tuple(self.decode(h, item, where) for h, item in zip(hints, data, strict=True))
        if origin is dict:
            key_type, item_hint = arguments
            return {
                self.decode(key_type, key_type(key), where): self.decode(item_hint, item, where)
                for key, item in data.items()
            }
        if _is_record(hint):
            return hint(
                **{name: self.decode(_hints(hint)[name], item, f"{where}.{name}") for name, item in data.items()}
            )
        if hint is bytes:
            return bytes.fromhex(data) if isinstance(data, str) else self._inflate(data["zlib"], where)
        if hint is int and abs(data) >= _MAX_INTEGER:
            raise ValueError(f"{where} is too large")
        if hint is str:
            data.encode(errors="surrogateescape")  # refuses what no terminal or file could take
        return data

    def _inflate(self, text: str, where: str) -> bytes:
        stream = zlib.decompressobj()
        try:
            content = stream.decompress(base64.b64decode(text, validate=True), self._room + 1)
        except zlib.error as error:
            raise ValueError(f"{where} is damaged") from error
        self._room -= len(content)
        if self._room < 0:
            raise ValueError(f"it holds more than {_MAX_BYTES >> 20} MiB of memory")
        if not stream.eof:
            raise ValueError(f"{where} is cut short")
        return content


def _resembles(hint: Any, data: Any) -> bool:
    """Whether the outermost level of `data` fits `hint`."""
    origin = typing.get_origin(hint)
    if origin is typing.Literal:
        return data in typing.get_args(hint)
    if origin is not None:
        return type(data) is (list if origin is tuple else origin)
    if _is_record(hint):
        names = _hints(hint).keys()
        return isinstance(data, dict) and names - _defaults(hint).keys() <= data.keys() <= names
    if hint is bytes:
        return isinstance(data, str) or (isinstance(data, dict) and isinstance(data.get("zlib"), str))
    return type(data) is hint


def _is_record(kind: Any) -> bool:
    return hasattr(kind, "_fields") or dataclasses.is_dataclass(kind)


@functools.cache
def _hints(kind: Any) -> dict[str, Any]:
    return typing.get_type_hints(kind)


@functools.cache
def _defaults(kind: Any) -> dict[str, Any]:
    if not dataclasses.is_dataclass(kind):
        return dict(kind._field_defaults)
    fields, missing = dataclasses.fields(kind), dataclasses.MISSING
    plain = {f.name: f.default for f in fields if f.default is not missing}
    return plain | {f.name: f.default_factory() for f in fields if f.default_factory is not missing}
