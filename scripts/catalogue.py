#!/usr/bin/env python3
"""Writes the catalogue of CUDA's functions, types and constants from NVIDIA's headers.

It downloads the headers from PyPI and reads them with libclang (`pip install libclang`; it also
needs gcc). Only facts are kept: names, types, layouts and numbers.
"""

import argparse
import re
import subprocess
import sys
import tempfile
from collections import defaultdict
from collections.abc import Iterable, Iterator
from dataclasses import dataclass, field, replace
from functools import cache
from pathlib import Path

from clang import cindex  # type: ignore[import-not-found, import-untyped, unused-ignore]

SOURCE = Path(__file__).resolve().parent.parent / "src"
HEADING = "// Written by scripts/catalogue.py. Do not edit.\n\n"

# Every minor release, oldest first: a name is dated by the first one that has it.
RELEASES = [
    *["12.0.146", "12.1.105", "12.2.140", "12.3.101", "12.4.127", "12.5.82", "12.6.77", "12.8.90"],
    *["12.9.79", "13.0.96", "13.1.80", "13.2.86", "13.3.29", "13.4.92", "13.5.76"],
]
# The releases before this one give only dates.
FIRST_WITH_SIGNATURES = 12090
# The runtime's headers include a few of the compiler's, which declare nothing that is catalogued.
COMPILER_HEADERS = "nvidia-cuda-crt==13.0.88"
HEADERS = ["cuda.h", "cuda_runtime_api.h", "cudaProfiler.h", "cuda_profiler_api.h"]

# Enums whose members are bits. C does not say which those are, but their names do.
FLAG_SETS = re.compile(
    r"(?i)(?<!granularity_)flag|WritesOptions|AllocationHandleType|IpcHandleType"
    r"|DecompressAlgorithm|AtomicOperationCapability"
)
# Macros that are numbers of their own: sizes, devices, handles, ports and markers.
NOT_FLAGS = re.compile(
    r"_SIZE$|_NUM_|DEVICE_(CPU|INVALID)|DeviceId$|STREAM_(LEGACY|PER_THREAD)|Stream(Legacy|PerThread)"
    r"|_PORT_|NodePort|_LAUNCH_PARAM_|_BASE$|_ANY$|Any$|(Texture|Surface)Type|_BLOCK_DIM$|_TR_"
)

Kind = cindex.TypeKind
SIGNED = {Kind.CHAR_S, Kind.SCHAR, Kind.SHORT, Kind.INT, Kind.LONG, Kind.LONGLONG}


@dataclass(frozen=True)
class Field:
    name: str
    offset: int
    type: "Type"


@dataclass(frozen=True)
class Type:
    name: str
    size: int
    align: int
    is_const: bool
    shape: str = ""
    target: "Type | None" = None
    fields: tuple[Field, ...] = ()
    # Which enum or struct it is, whatever its typedef. A nameless struct goes by where it is.
    tag: str = ""


@dataclass(frozen=True)
class EntryPoint:
    symbol: str
    per_thread_suffix: str
    returns_status: bool
    parameters: tuple[tuple[str, Type], ...]

    def signature(self) -> tuple[object, ...]:
        """What a caller must agree on. Names and structs may change under one signature."""
        return (self.symbol, *((each.shape, each.size) for _, each in self.parameters))


@dataclass
class Function:
    section: str
    deprecated: bool = False
    entry_points: dict[int, EntryPoint] = field(default_factory=dict)


@dataclass(frozen=True)
class Constant:
    value: int
    # The enum that it is a member of, or that a macro names a member of.
    enum: str = ""
    is_old_name: bool = False


def describe(declared: cindex.Type, enclosing: tuple[str, ...] = (), where: str = "") -> Type:
    real = declared.get_canonical()
    is_nameless = re.search(r"\((unnamed|anonymous)", declared.spelling)
    name = "" if is_nameless else re.sub(r"\b(struct|enum|union) ", "", declared.spelling)
    base = Type(name, max(real.get_size(), 0), max(real.get_align(), 1), real.is_const_qualified())
    if real.kind == Kind.POINTER:
        target = (declared if declared.kind == Kind.POINTER else real).get_pointee()
        pointee = target.get_canonical()
        if pointee.kind == Kind.FUNCTIONPROTO:
            return replace(base, shape="Callback")
        if pointee.kind == Kind.RECORD and (pointee.get_size() < 0 or tag(pointee) in enclosing):
            return replace(base, shape="Handle")
        return replace(base, shape="Pointer", target=describe(target, enclosing, where))
    if real.kind == Kind.CONSTANTARRAY:
        return replace(base, shape="Array", target=describe(real.element_type, enclosing, where))
    if real.kind == Kind.RECORD:
        own = where if is_nameless else tag(real)
        fields = tuple(fields_of(real, 0, (*enclosing, own)))
        return replace(base, shape="Struct", fields=fields, tag=own)
    if real.kind == Kind.ENUM:
        return replace(base, shape="Enum", tag=tag(real))
    if real.kind in (Kind.FLOAT, Kind.DOUBLE):
        return replace(base, shape="Float")
    return replace(
        base,
        shape="Void" if real.kind == Kind.VOID else "Signed" if real.kind in SIGNED else "Unsigned",
    )


def tag(real: cindex.Type) -> str:
    return str(real.spelling.split()[-1])


def fields_of(record: cindex.Type, start: int, enclosing: tuple[str, ...]) -> Iterator[Field]:
    """A nameless union's members count as the struct's own, as in C. Bit fields are left out."""
    for member in record.get_fields():
        name, offset = member.spelling, start + member.get_field_offsetof() // 8
        if not name.isidentifier():
            yield from fields_of(member.type.get_canonical(), offset, enclosing)
        elif not member.is_bitfield():
            yield Field(name, offset, describe(member.type, enclosing, f"{enclosing[-1]}.{name}"))


def structs_in(described: Type) -> Iterator[Type]:
    if described.target:
        yield from structs_in(described.target)
    if described.fields:
        yield described
    for member in described.fields:
        yield from structs_in(member.type)


def grown(old: Type, new: Type) -> Type:
    """The type that serves the programs of two releases of one major: it has the fields of both.

    A minor release may put fields where there was padding. Anything else stops the script.
    """
    if old.target and new.target:
        return replace(old, target=grown(old.target, new.target), size=max(old.size, new.size))
    fields = {member.name: member for member in old.fields}
    for member in new.fields:
        earlier = fields.setdefault(member.name, member)
        if re.search("(?i)reserved|pad", member.name):
            fields[member.name] = member
        elif earlier.offset == member.offset:
            fields[member.name] = replace(member, type=grown(earlier.type, member.type))
        else:
            sys.exit(f"{old.tag}.{member.name} moves within one major version")
    in_order = sorted(fields.values(), key=lambda member: member.offset)
    return replace(
        old, size=max(old.size, new.size), align=max(old.align, new.align), fields=tuple(in_order)
    )


@cache
def text_of(file: str) -> bytes:
    return Path(file).read_bytes()


def download(folder: Path, packages: list[str]) -> list[Path]:
    """The folders of headers in these packages."""
    if not folder.exists():
        pip = [sys.executable, "-m", "pip", "install", "--quiet", "--no-deps"]
        subprocess.run([*pip, "--target", str(folder), *packages], check=True)
    return sorted(folder.glob("nvidia/*/include"))


class Release:
    """The headers of one toolkit."""

    def __init__(self, release: str, downloads: Path) -> None:
        major, minor, _ = release.split(".")
        self.version = 1000 * int(major) + 10 * int(minor)
        self.folder = downloads / release
        suffix = "-cu12" if major == "12" else ""
        packages = [
            f"nvidia-cuda-runtime{suffix}=={release}",
            f"nvidia-cuda-profiler-api{suffix}=={major}.{minor}.*",
        ]
        self.includes = download(self.folder, packages)
        self.includes += download(downloads / "compiler", [COMPILER_HEADERS])
        self.cursors = self.declared()

    def parse(self, options: Iterable[str], more: Iterable[str] = ()) -> cindex.TranslationUnit:
        """Parses the headers, and then the lines of `more`."""
        builtins = subprocess.check_output(["gcc", "-print-file-name=include"], text=True).strip()
        options = [*options, f"-isystem{builtins}", *(f"-I{path}" for path in self.includes)]
        options += [f"-include{header}" for header in HEADERS]
        with_macros = cindex.TranslationUnit.PARSE_DETAILED_PROCESSING_RECORD
        source = "".join(f"{line}\n" for line in more)
        return cindex.Index.create().parse("all.c", options, [("all.c", source)], with_macros)

    def declared(self, *options: str) -> list[cindex.Cursor]:
        unit = self.parse(options)
        if errors := [str(found) for found in unit.diagnostics if found.severity >= found.Error]:
            sys.exit("\n".join(errors))
        cursors = (cursor for cursor in unit.cursor.get_children() if cursor.location.file)
        return [each for each in cursors if each.location.file.name.startswith(f"{self.folder}/")]

    def functions(self) -> Iterator[tuple[str, cindex.Cursor, EntryPoint]]:
        per_thread = dict(declarations(self.declared("-DCUDA_API_PER_THREAD_DEFAULT_STREAM")))
        for spelling, cursor in declarations(self.cursors):
            parameters = tuple(
                (each.spelling, describe(each.type)) for each in cursor.get_arguments()
            )
            suffix = per_thread[spelling].spelling.removeprefix(cursor.spelling)
            returns_status = cursor.result_type.spelling in ("CUresult", "cudaError_t")
            yield spelling, cursor, EntryPoint(cursor.spelling, suffix, returns_status, parameters)

    def driver_versions(self) -> Iterator[tuple[str, int]]:
        """The driver hands out a function by its name and the version that gave its signature."""
        for header in ["cudaTypedefs.h", "cudaProfilerTypedefs.h"]:
            text = next(self.folder.rglob(header)).read_text()
            for name, number in re.findall(r"\*\s*PFN_(\w+?)_v(\d{4,})\)", text):
                yield name, int(number)

    def constants(self) -> dict[str, Constant]:
        found: dict[str, Constant] = {}
        macros: dict[str, str] = {}
        is_cudas = re.compile(r"(?!CUDA(RT)?_VERSION)(CU|cuda[A-Z])").match
        for cursor in self.cursors:
            if cursor.kind == cindex.CursorKind.ENUM_DECL:
                for member in cursor.get_children():
                    if member.kind == cindex.CursorKind.ENUM_CONSTANT_DECL:
                        is_old = bool(re.search("(?i)deprecated, use", member.raw_comment or ""))
                        enum = tag(cursor.type.get_canonical())
                        found[member.spelling] = Constant(member.enum_value, enum, is_old)
            elif cursor.kind == cindex.CursorKind.MACRO_DEFINITION and is_cudas(cursor.spelling):
                body = [token.spelling for token in cursor.get_tokens()][1:]
                macros[cursor.spelling] = "".join(body)
        for name, value in self.evaluate(list(macros)):
            found.setdefault(name, found.get(macros[name], Constant(value)))
        return found

    def evaluate(self, macros: list[str]) -> Iterator[tuple[str, int]]:
        """Those macros that the compiler takes as numbers, with their values."""
        lines = (f"enum : long long {{ is_{name} = (long long)({name}) }};" for name in macros)
        unit = self.parse(["-ferror-limit=0"], lines)
        refused = {each.location.line for each in unit.diagnostics if each.severity >= each.Error}
        for cursor in unit.cursor.get_children():
            if cursor.kind == cindex.CursorKind.ENUM_DECL and cursor.location.file.name == "all.c":
                for member in cursor.get_children():
                    if cursor.location.line not in refused:
                        yield member.spelling.removeprefix("is_"), member.enum_value


def declarations(cursors: list[cindex.Cursor]) -> Iterator[tuple[str, cindex.Cursor]]:
    """Each function by the name that a program writes. A macro may turn that into another."""
    for cursor in cursors:
        if cursor.kind == cindex.CursorKind.FUNCTION_DECL and not cursor.is_definition():
            written = re.compile(rb"\w+").match(
                text_of(cursor.location.file.name), cursor.location.offset
            )
            if written and re.match(rb"cu(da)?[A-Z]", written[0]):
                yield written[0].decode(), cursor


@cache
def sections_of(file: str) -> list[tuple[int, str]]:
    """Where each section of the reference starts or resumes, and its title."""
    titles: dict[bytes, str] = {}
    sections = []
    for group in re.finditer(rb"\\(?:defgroup|addtogroup) (\w+)([^\n*]*)", text_of(file)):
        sections.append((group.start(), titles.setdefault(group[1], group[2].decode().strip())))
    return sections


class Catalogue:
    """What all the releases declare, and when each name came."""

    def __init__(self) -> None:
        self.functions: dict[str, Function] = {}
        self.constants: dict[str, Constant] = {}
        self.driver_versions: defaultdict[str, set[int]] = defaultdict(set)
        # The first release that has a signature, a struct's field, a constant or an enum's value.
        self.first: dict[tuple[object, ...], int] = {}

    def add(self, release: Release) -> None:
        for name, version in release.driver_versions():
            self.driver_versions[name].add(version)
        constants = release.constants()
        for name, constant in constants.items():
            self.first.setdefault(self.identity(name, constant), release.version)
        if release.version >= FIRST_WITH_SIGNATURES:
            self.constants.update(constants)
        for spelling, cursor, entry in release.functions():
            self.first.setdefault(entry.signature(), release.version)
            for struct in (each for _, passed in entry.parameters for each in structs_in(passed)):
                for member in struct.fields:
                    self.first.setdefault((struct.tag, member.name), release.version)
            if release.version >= FIRST_WITH_SIGNATURES:
                self.add_function(spelling, cursor, release.version // 1000, entry)

    def add_function(
        self, spelling: str, cursor: cindex.Cursor, major: int, entry: EntryPoint
    ) -> None:
        sections = sections_of(cursor.location.file.name)
        _, section = max(each for each in sections if each[0] < cursor.location.offset)
        title = section.removesuffix("[DEPRECATED]").strip()
        function = self.functions.setdefault(spelling, Function(title))
        function.deprecated |= title != section
        function.deprecated |= cursor.availability == cindex.AvailabilityKind.DEPRECATED
        # The first release of a major that has a function says how that major's programs call it.
        known = function.entry_points.setdefault(major, entry)
        if known.signature() == entry.signature():
            pairs = zip(known.parameters, entry.parameters, strict=True)
            parameters = tuple((name, grown(old, new)) for (name, old), (_, new) in pairs)
            function.entry_points[major] = replace(known, parameters=parameters)

    @staticmethod
    def identity(name: str, constant: Constant) -> tuple[object, ...]:
        """A new name for an old member of an enum is as old as that, unless that held a place."""
        holds_a_place = re.search(r"(?i)reserved|max$", name)
        return (constant.enum, constant.value) if constant.enum and not holds_a_place else (name,)

    def since(self, entry: EntryPoint) -> int:
        name, _, revision = entry.symbol.partition("_v")
        if versions := sorted(self.driver_versions[name]):
            return versions[min(int(revision or 1), len(versions)) - 1]
        return self.first[entry.signature()]

    def members(self, enum: str) -> dict[str, Constant]:
        return {name: each for name, each in self.constants.items() if each.enum == enum}


def table(name: str, kind: str, rows: list[str]) -> str:
    lines = "".join(f"    {row},\n" for row in rows)
    return f"pub static {name}: [{kind}; {len(rows)}] = [\n{lines}];\n"


def boolean(value: object) -> str:
    return "true" if value else "false"


class Tables:
    """Writes `tables.rs`, and numbers the types as they are first mentioned."""

    def __init__(self, catalogue: Catalogue) -> None:
        self.catalogue = catalogue
        self.type_numbers: dict[Type, int] = {}
        self.type_rows: list[str] = []

    def type(self, described: Type) -> str:
        if described not in self.type_numbers:
            shape = described.shape
            if described.target:
                shape += f"({self.type(described.target)})"
            elif shape == "Enum":
                shape += f"(&[{', '.join(self.catalogue.members(described.tag))}])"
            elif shape == "Struct":
                fields = (self.field(described, member) for member in described.fields)
                shape += f"(&[{', '.join(fields)}])"
            self.type_numbers[described] = len(self.type_rows)
            head = f'"{described.name}", {described.size}, {described.align}'
            self.type_rows.append(f"type_row({head}, {boolean(described.is_const)}, {shape})")
        return f"Type({self.type_numbers[described]})"

    def field(self, struct: Type, member: Field) -> str:
        since = self.catalogue.first[struct.tag, member.name]
        return f'field("{member.name}", {member.offset}, {self.type(member.type)}, {since})'

    def entry_point(self, entry: EntryPoint) -> str:
        parameters = ", ".join(f'("{name}", {self.type(each)})' for name, each in entry.parameters)
        head = f'"{entry.symbol}", "{entry.per_thread_suffix}", {self.catalogue.since(entry)}'
        return f"Some(&entry({head}, {boolean(entry.returns_status)}, &[{parameters}]))"

    def function(self, spelling: str, function: Function) -> str:
        entries = map(function.entry_points.get, (12, 13))
        old, new = (self.entry_point(entry) if entry else "None" for entry in entries)
        both = f"[{old}; 2]" if old == new else f"[{old}, {new}]"
        head = f'"{spelling}", "{function.section}", {boolean(function.deprecated)}'
        return f"function({head}, {both})"

    def constant(self, name: str, constant: Constant) -> str:
        since = self.catalogue.first[self.catalogue.identity(name, constant)]
        is_flag = FLAG_SETS.search(constant.enum) if constant.enum else not NOT_FLAGS.search(name)
        return f'constant("{name}", {constant.value}, {since}, {boolean(is_flag)})'

    def text(self) -> str:
        functions = [self.function(*each) for each in sorted(self.catalogue.functions.items())]
        constants = [self.constant(*each) for each in sorted(self.catalogue.constants.items())]
        parts = [
            "use super::names::*;\nuse super::rows::{Shape::*, *};\n",
            table("FUNCTIONS", "FunctionRow", functions),
            table("TYPES", "TypeRow", self.type_rows),
            table("CONSTANTS", "ConstantRow", constants),
        ]
        return "\n".join(parts)


def names(catalogue: Catalogue) -> str:
    lines = ["use super::rows::{Constant, Function};\n\n"]
    for kind, each in [("Function", [*catalogue.functions]), ("Constant", [*catalogue.constants])]:
        numbered = enumerate(sorted(each))
        lines += (f"pub const {name}: {kind} = {kind}({index});\n" for index, name in numbered)
    return "".join(lines)


def attributes(catalogue: Catalogue) -> str:
    """The device attributes, each with the names that the header keeps for old programs."""
    words: defaultdict[int, list[str]] = defaultdict(list)
    members = catalogue.members("CUdevice_attribute_enum")
    for name in sorted(members, key=lambda name: members[name].is_old_name):
        if name != "CU_DEVICE_ATTRIBUTE_MAX":
            words[members[name].value].append(name.removeprefix("CU_DEVICE_ATTRIBUTE_").lower())
    rows = []
    for _, all_words in sorted(words.items()):
        variant = "".join(part.capitalize() for part in all_words[0].split("_"))
        quoted = " ".join(f'"{word}"' for word in all_words)
        rows.append(f"    {variant} {quoted},\n")
    return f"attributes! {{\n{''.join(rows)}}}\n"


def errors(catalogue: Catalogue) -> str:
    """Each error's name in specs, which is the driver's if it has one, and the runtime's own."""
    runtime = {
        each.value: name.removeprefix("cudaError").removeprefix("cuda")
        for name, each in catalogue.members("cudaError").items()
        if name != "cudaErrorApiFailureBase"
    }
    words = {code: re.sub(r"(?<=[a-z])(?=[A-Z])", "_", name) for code, name in runtime.items()}
    for name, each in catalogue.members("cudaError_enum").items():
        words[each.value] = name.removeprefix("CUDA_ERROR_") if each.value else "none"
    rows = [
        f'({code}, "{word.lower()}", "{runtime.get(code, "")}")'
        for code, word in sorted(words.items())
    ]
    return table("ERRORS", "(u32, &str, &str)", rows)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument(
        "--keep",
        type=Path,
        metavar="DIR",
        help="download the headers to here, unless they are there",
    )
    catalogue = Catalogue()
    with tempfile.TemporaryDirectory() as scratch:
        downloads = (parser.parse_args().keep or Path(scratch)).resolve()
        for release in RELEASES:
            catalogue.add(Release(release, downloads))
    for file, text in [
        ("catalogue/generated/tables.rs", Tables(catalogue).text()),
        ("catalogue/generated/names.rs", names(catalogue)),
        ("spec/generated/attributes.rs", attributes(catalogue)),
        ("spec/generated/errors.rs", errors(catalogue)),
    ]:
        (SOURCE / file).write_text(HEADING + text)
    print(f"{len(catalogue.functions)} functions, {len(catalogue.constants)} constants")


if __name__ == "__main__":
    main()
