"""The protocol's messages. Their classes are made at run time, which works with any recent protobuf."""

import os
from collections.abc import Mapping
from typing import Any

from google.protobuf import descriptor_pool, message_factory

from ._component import Option, OptionError
from ._descriptor import DESCRIPTOR
from ._job import Input, Languages

PACKAGE = "tandem.plugin.v1"
POOL: Any = descriptor_pool.DescriptorPool()
POOL.AddSerializedFile(bytes.fromhex(DESCRIPTOR))

Message = Any
Fields = dict[str, Any]  # the keywords that make a message


def message_class(name: str) -> Any:
    return message_factory.GetMessageClass(POOL.FindMessageTypeByName(f"{PACKAGE}.{name}"))


def valid(text: str) -> str:
    """Make a text fit for a protobuf string."""
    return text.encode(errors="replace").decode()


def encode_value(value: Any) -> Fields:
    if isinstance(value, list | tuple):
        return {"list": {"items": [encode_value(item) for item in value]}}
    for kind, name in ((bool, "bool"), (int, "int"), (float, "float")):
        if isinstance(value, kind):
            return {name: value}
    return {"text": valid(str(value))}


def decode_value(value: Message) -> Any:
    kind = value.WhichOneof("kind")
    return [decode_value(item) for item in value.list.items] if kind == "list" else getattr(value, kind)


def encode_values(values: Mapping[str, Any]) -> Fields:
    return {"values": {key: message_class("Value")(**encode_value(value)) for key, value in values.items()}}


def decode_values(values: Message) -> dict[str, Any]:
    return {key: decode_value(value) for key, value in values.values.items()}


def encode_option(o: Option) -> Fields:
    fields: Fields = {"key": o.key, "type": o.type, "list": o.is_list, "help": o.help, "choices": o.choices}
    optional = {"min": o.min, "max": o.max, "default": None if o.default is None else encode_value(o.default)}
    return fields | {name: value for name, value in optional.items() if value is not None}


def decode_languages(languages: Message) -> Languages:
    return Languages(languages.source, languages.target)


def decode_inputs(inputs: Mapping[str, Message]) -> dict[str, Input]:
    return {
        name: Input(
            os.fsdecode(i.path),
            os.fsdecode(i.source),
            os.fsdecode(i.target),
            decode_languages(i.languages),
            [os.fsdecode(reference) for reference in i.references],
        )
        for name, i in inputs.items()
    }


def encode_status(fault: OptionError) -> bytes:
    """Return the google.rpc.Status of the code INVALID_ARGUMENT, whose detail is the fault."""

    def field(number: int, content: bytes) -> bytes:
        head, size = [number << 3 | 2], len(content)
        while size > 0x7F:
            head.append(size & 0x7F | 0x80)
            size >>= 7
        return bytes([*head, size]) + content

    detail = message_class("OptionError")(key=fault.key, reason=valid(fault.reason)).SerializeToString()
    packed = field(1, f"type.googleapis.com/{PACKAGE}.OptionError".encode()) + field(2, detail)
    return b"\x08\x03" + field(2, valid(str(fault)).encode()) + field(3, packed)
