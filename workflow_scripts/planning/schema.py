"""Checking the config against config.schema.yaml, with one line for the first mistake."""

import math
from collections.abc import Iterable
from contextlib import suppress
from pathlib import Path
from typing import Any

import yaml
from jsonschema import Draft202012Validator, ValidationError

from cwcf.errors import InputError, suggest

WANTED = {
    "integer": "a whole number",
    "number": "a number",
    "string": "text",
    "boolean": "true or false",
    "array": "a list",
    "object": "a mapping, as in {name: value}",
}


def validated(config: dict[str, Any]) -> dict[str, Any]:
    """A copy of the config in which every value has the type that the schema gives it."""
    schema = yaml.safe_load(Path(__file__).with_name("config.schema.yaml").read_text())
    config = _typed(config, schema)
    errors = Draft202012Validator(schema).iter_errors(config)
    # A mistyped key is reported both as unknown and as missing. The former is the more useful
    # message.
    if error := min(errors, key=lambda found: found.validator == "required", default=None):
        raise InputError(_message(error))
    return config


def at(place: Iterable[str | int], message: str) -> str:
    """`message`, led by the keys under which the mistake lies."""
    keys = ".".join(key for key in place if isinstance(key, str))
    return f"In {keys}: {message}" if keys else message


def _types(schema: dict[str, Any]) -> list[str]:
    named = schema.get("type", [])
    return [named] if isinstance(named, str) else named


def _typed(value: Any, schema: dict[str, Any]) -> Any:
    """Converts a config value to the type that its schema asks for, where that is possible.

    `--config` and YAML deliver some numbers as text, and a list of one item may be given as the
    item alone.
    """
    types = _types(schema)
    if value is None or not types:
        return value
    if isinstance(value, dict):
        named, others = schema.get("properties", {}), schema.get("additionalProperties") or {}
        return {str(key): _typed(item, named.get(key, others)) for key, item in value.items()}
    if isinstance(value, list | tuple):
        return [_typed(item, schema.get("items", {})) for item in value]
    if "boolean" in types:
        return {"true": True, "false": False}.get(str(value).lower(), value)
    if "number" in types or "integer" in types:
        with suppress(TypeError, ValueError):
            if not math.isfinite(number := float(value)):
                return str(value)
            return int(number) if "integer" in types and number.is_integer() else number
    if "string" in types:
        return str(value)
    if "array" in types and not {"number", "integer"} & set(types):
        return _typed([value], schema)
    return value


def _message(error: ValidationError) -> str:
    place, schema, value = list(error.absolute_path), error.schema, error.instance
    if error.validator == "additionalProperties":
        key = next(key for key in value if key not in schema["properties"])
        return at(place, f"There is no config key {key!r}. {suggest(key, schema['properties'])}")
    if error.validator == "required":
        needed = " and ".join(f"`{key}`" for key in schema["required"])
        key = next(key for key in schema["required"] if key not in value)
        return at(place, f"There is no `{key}`. Give at least {needed}.")
    if error.validator == "enum":
        valid = filter(None, schema["enum"])
        return at(place, f"There is no {schema['title']} {value!r}. {suggest(value, valid)}")
    *outer, key = [part for part in place if isinstance(part, str)]
    subject = schema.get("title", f"`{key}`")
    where = place if "title" in schema else outer
    return at(where, f"{subject} cannot be {value!r}: give {_wanted(schema)}.")


def _wanted(schema: dict[str, Any]) -> str:
    bound = f", at least {schema['minimum']}" if "minimum" in schema else ""
    bound += f" above {schema['exclusiveMinimum']}" if "exclusiveMinimum" in schema else ""
    notes = {"integer": bound, "number": bound, "array": " of one or more" * ("minItems" in schema)}
    kinds = [WANTED[kind] + notes.get(kind, "") for kind in _types(schema) if kind != "null"]
    return schema.get("description") or ", or ".join(kinds) or "a single value"
