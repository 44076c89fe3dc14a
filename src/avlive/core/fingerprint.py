"""A hash of what some code does: its statements, those of the modules that it imports, and its libraries' versions.

Comments, docstrings and layout do not count.
"""

import ast
import hashlib
import json
import sys
from collections.abc import Iterator
from contextlib import suppress
from functools import cache
from importlib import metadata
from importlib.util import cache_from_source
from pathlib import Path

LIBRARY_ROOT = Path(__file__).parents[2]
PARSER_SOURCE = Path(__file__).read_bytes() + sys.version.encode()
DISTRIBUTIONS = {
    **{name: (name,) for name in ("av", "jinja2", "matplotlib", "numpy", "onnxruntime", "pandas", "pyarrow", "scipy")},
    **{name: (name,) for name in ("pocketsphinx", "pyroomacoustics")},
    # These compute nothing.
    **dict.fromkeys(("annotated_types", "cachetools", "huggingface_hub", "joblib", "openpyxl", "pooch"), ()),
    **dict.fromkeys(("pydantic", "threadpoolctl", "tqdm", "xxhash", "yaml"), ()),
    "cv2": ("opencv-contrib-python-headless",),
    "librosa": ("librosa", "scipy"),
    "seaborn": ("seaborn", "matplotlib", "pandas"),
    "sklearn": ("scikit-learn", "scipy"),
}
"""What computes when each of avlive's libraries is imported. Looking that up takes long, so only a plug-in's are."""


def digest(value: object) -> str:
    """A hash of plain values, and of tuples, dicts and dataclasses of them."""
    return hashlib.sha256(repr(value).encode()).hexdigest()[:16]


@cache
def fingerprint(file: Path, root: Path | None = None) -> str:
    """Hash ``file`` and what it imports, at any depth, from avlive or from under ``root``."""
    found, pending = set[Path](), {file}
    while pending:
        found |= pending
        pending = set().union(*(_find_imported_files(source, root) for source in pending)) - found
    libraries = {module.partition(".")[0] for source in found for module in _parsed(source)[1]}
    libraries -= {"", "avlive", *sys.stdlib_module_names}
    code = sorted(_parsed(source)[0] for source in found)
    return digest([code, sys.version_info[:2], sorted({each for name in libraries for each in _versions(name)})])


@cache
def _find_imported_files(file: Path, root: Path | None) -> set[Path]:
    sources = (_source(module, file.parent if module.startswith(".") else None, root) for module in _parsed(file)[1])
    return {source for source in sources if source}


@cache
def _parsed(file: Path) -> tuple[str, list[str]]:
    """The hash of a module's syntax tree, and every dotted name that it may import.

    For avlive's own modules both are cached beside the bytecode, under a hash of the source and of this parser.
    """
    source, cache_file = file.read_bytes(), Path(cache_from_source(str(file))).with_suffix(".fingerprint")
    key, is_cached = hashlib.sha256(source + PARSER_SOURCE).hexdigest(), file.is_relative_to(LIBRARY_ROOT / "avlive")
    with suppress(OSError, ValueError):
        if is_cached and (cached := json.loads(cache_file.read_bytes()))[0] == key:
            return cached[1], cached[2]
    imported = list(_strip(tree := ast.parse(source)))
    tree_hash = digest(ast.dump(tree))
    with suppress(OSError):  # a part of a file is no valid JSON, so this write need not be atomic
        if is_cached:
            cache_file.parent.mkdir(parents=True, exist_ok=True)
            cache_file.write_text(json.dumps([key, tree_hash, imported]))
    return tree_hash, imported


def _strip(node: ast.AST) -> Iterator[str]:
    """Remove docstrings below ``node``, and yield its imports: for ``from a import b``, both ``a`` and ``a.b``."""
    if isinstance(node, ast.Import):
        yield from (alias.name for alias in node.names)
    elif isinstance(node, ast.ImportFrom):
        dots = "." * node.level
        yield from (dots + ".".join(filter(None, [node.module, name])) for name in ["", *(a.name for a in node.names)])
    elif not (isinstance(node, ast.If) and ast.unparse(node.test) == "TYPE_CHECKING"):
        for field in ("body", "orelse", "finalbody", "handlers", "cases"):
            if block := getattr(node, field, None):
                block[:] = [each for each in block if not _is_docstring(each)]
                for statement in block:
                    yield from _strip(statement)


def _is_docstring(node: ast.AST) -> bool:
    return isinstance(node, ast.Expr) and isinstance(node.value, ast.Constant)


@cache
def _source(module: str, package: Path | None, root: Path | None) -> Path | None:
    """The file of a module of avlive, of one under ``root``, or of one named relative to ``package``."""
    parts = module.lstrip(".").split(".")
    if package:
        root = [package, *package.parents][len(module) - len(module.lstrip(".")) - 1]
    elif parts[0] == "avlive":
        root = LIBRARY_ROOT
    stem = root and root.joinpath(*parts)
    return stem and next((path for path in (Path(f"{stem}.py"), stem / "__init__.py") if path.is_file()), None)


@cache
def _versions(library: str) -> list[tuple[str, str]]:
    names = DISTRIBUTIONS[library] if library in DISTRIBUTIONS else _owners().get(library, [])
    return [(name, found.version) for name in names for found in list(metadata.distributions(name=name))[:1]]


_owners = cache(metadata.packages_distributions)
