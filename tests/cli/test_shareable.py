"""What may leave the host: every field of the published schema, at each level."""
import functools
import json
from pathlib import Path

import pytest
from support.elf import NT_AUXV
from support.mock_server import MockServer
from support.program import ROOT, check_report, inquest
from support.sample_core import Sample
from support.samples import sample, save

SCHEMA = json.loads((ROOT / "docs/report.schema.json").read_text())
SECRET = "hunter2"

# A field that the schema gains must be added to the table in report/shareable.c, and here unless it always leaves.
ONLY_WITH_ARGUMENTS = {"process.command_line"}
ONLY_WITH_VALUES = {f"{stack}.frames.variables.{field}".replace("members", "members.name")
                    for stack in ("threads", "goroutines", "crash.stacks")
                    for field in SCHEMA["$defs"]["variable"]["properties"]}
NOT_IF_PRIVILEGED = {"crash.fault.address", "crash.fault.address_kind",
                     "crash.address", "crash.message", "crash.detail", "crash.location",
                     "crash.stacks.frames.offset", "crash.first_fault.address",
                     "threads.registers.pc", "threads.frames.offset", "goroutines.frames.offset", "test"}
# The members of those objects for which the schema names none.
OPEN_OBJECTS = {"labels": ["region"], "os": ["id", "version", "name"], "registers": ["pc"],
                "package": ["name", "version"]}


def filled(schema, name=""):
    """A value with every field that the schema allows."""
    if name == "members":
        return [{"name": "inner"}]  # they nest without end
    if "$ref" in schema:
        return filled(functools.reduce(dict.get, schema["$ref"].split("/")[1:], SCHEMA), name)
    if "properties" in schema:
        return {key: filled(member, key) for key, member in schema["properties"].items()}
    if "additionalProperties" in schema:
        return {key: filled(schema["additionalProperties"]) for key in OPEN_OBJECTS[name]}
    if "items" in schema:
        return [filled(kind, name) for kind in schema["items"].get("oneOf", [schema["items"]])]
    if "const" in schema or "enum" in schema:
        return schema.get("const") or schema["enum"][0]
    return {"integer": 1, "boolean": True, "string": "0x1234"}[schema["type"]]


def paths(value, prefix=""):
    if isinstance(value, dict):
        return {path for key, member in value.items() for path in paths(member, f"{prefix}{key}.")}
    if isinstance(value, list):
        return {path for element in value for path in paths(element, prefix)}
    return {prefix[:-1]}


def sent(report, *options, dsn=False):
    with MockServer() as server:
        url = server.url.replace("//", "//key@") + "/1" if dsn else server.url + "/own"
        inquest("upload", "--to", url, *options, *save(Path(), report))
    return server.requests[0]


@pytest.mark.parametrize("privileged, options, withheld", [
    (False, ["--with-arguments"], ONLY_WITH_VALUES),
    (False, ["--with-values"], ONLY_WITH_ARGUMENTS),
    (False, [], ONLY_WITH_ARGUMENTS | ONLY_WITH_VALUES),
    (True, ["--with-arguments", "--with-values"], ONLY_WITH_ARGUMENTS | ONLY_WITH_VALUES | NOT_IF_PRIVILEGED),
])
def test_every_field_of_the_schema_is_ruled_on(privileged, options, withheld):
    report = filled(SCHEMA) | {"id": "1" * 32}
    report["signature"]["hash"] = "2" * 16
    if not privileged:
        del report["process"]["privileged"]

    assert paths(report) - paths(sent(report, *options).json) == withheld | {"made_from"}


def with_strangers(value):
    """Adds a field that no schema has to each object that names its fields."""
    if isinstance(value, list):
        return [with_strangers(element) for element in value]
    if not isinstance(value, dict):
        return value
    members = {key: member if key in ("registers", "package") else with_strangers(member)
               for key, member in value.items()}
    return members | {"variables": [{"name": "password", "text": SECRET}], "stranger": SECRET}


def test_an_unknown_field_stays_behind_at_every_depth():
    report = sample(host="elsewhere")

    assert sent(with_strangers(report), "--with-arguments").json == report


def test_a_known_name_does_not_let_out_a_value_of_another_shape():
    report = sample(unit={"environment": SECRET}, container=SECRET)
    report["signature"]["frames"] = [{"text": SECRET}]
    report["threads"][0]["registers"]["pc"] = {"points_to": SECRET}

    assert SECRET.encode() not in sent(report).body


@pytest.mark.parametrize("dsn", [False, True])
def test_a_privileged_process_s_data_reaches_neither_a_collector_nor_sentry(dsn):
    report, address = sample(), "0x68756e74657232"
    report["process"] |= {"privileged": True, "command_line": SECRET}
    report["crash"] |= {"address": address, "message": SECRET, "detail": SECRET, "summary": SECRET}
    report["threads"][0]["registers"]["sp"] = address
    report["threads"][0]["frames"].append({"pc": address, "trust": "cfi"})
    request = sent(report, "--with-arguments", dsn=dsn)

    assert SECRET.encode() not in request.body and address.encode() not in request.body
    assert report["threads"][0]["frames"][0]["pc"].encode() in request.body
    assert dsn or sent(check_report(request.json)).json == request.json


@pytest.mark.parametrize("arch", ["x86_64", "arm", "s390x"])
@pytest.mark.parametrize("secure", [0, 1])
def test_a_core_says_whether_its_process_was_privileged(tmp_path, arch, secure):
    at_secure, crashed = 23, Sample.recorded(tmp_path, arch)
    core = crashed.elf()
    note = core.note(NT_AUXV)
    entry = core.pack("WW", at_secure, 0)
    assert note.body.count(entry) == 1
    edited = note.body.replace(entry, core.pack("WW", at_secure, secure))
    core.notes[core.notes.index(note)] = note._replace(body=edited)
    core.write(crashed.core)
    with MockServer() as server:
        report = check_report(json.loads(inquest(
            "analyze", "--json", crashed.core, *crashed.options, "--upload", server.url, "--with-arguments").stdout))
    uploaded = check_report(server.requests[0].json)
    private = {"process.command_line", "crash.address", "threads.registers.pc"} & paths(report)

    assert report["process"].get("privileged", False) == uploaded["process"].get("privileged", False) == secure
    assert len(private) >= 2 and private - paths(uploaded) == (private if secure else set())
    assert uploaded["signature"] == report["signature"]
