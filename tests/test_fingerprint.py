import ast
import subprocess
import sys
from graphlib import TopologicalSorter

import pytest

from avlive.core import fingerprint as module
from avlive.core.fingerprint import LIBRARY_ROOT, fingerprint

LAYERS = [
    *("core", "io", "media", "corpora", "protocols", "features", "models", "evaluation", "attacks", "systems"),
    *("experiment", "study", "plotting", "report", "deploy", "workflow", "cli"),
]
SOURCES = sorted((LIBRARY_ROOT / "avlive").rglob("*.py"))


def imports_by_parser(file):
    for node in ast.walk(ast.parse(file.read_text(encoding="utf-8"))):
        if isinstance(node, ast.Import):
            yield from (alias.name for alias in node.names)
        elif isinstance(node, ast.ImportFrom):
            yield node.module
            yield from (f"{node.module}.{alias.name}" for alias in node.names)


def test_every_import_that_runs_is_followed():
    for file in SOURCES:
        if "TYPE_CHECKING" not in file.read_text():
            assert set(imports_by_parser(file)) <= set(module._parsed(file)[1]), file


def test_a_package_imports_only_those_before_it():
    for file in SOURCES:
        if (package := file.relative_to(LIBRARY_ROOT).parts[1]) in LAYERS:
            later = {f"avlive.{name}" for name in LAYERS[LAYERS.index(package) + 1 :]}
            assert not later & {".".join(name.split(".")[:2]) for name in imports_by_parser(file)}, file


def test_each_module_has_a_name_of_its_own():
    names = [file.name for file in SOURCES if file.stem not in ("__init__", "base") and file.parent.name != "avlive"]
    assert sorted(name for name in set(names) if names.count(name) > 1) == []


def test_only_the_launcher_and_the_one_patch_import_snakemake():
    importers = [file.stem for file in SOURCES if any(n.startswith("snakemake") for n in imports_by_parser(file))]
    assert importers == ["interpreter_path", "launcher"]


def test_no_modules_import_each_other():
    names = {file: ".".join(file.relative_to(LIBRARY_ROOT).with_suffix("").parts) for file in SOURCES}
    imports = {name: set(imports_by_parser(file)) & set(names.values()) for file, name in names.items()}
    assert len(list(TopologicalSorter(imports).static_order())) == len(SOURCES)
    assert not [name for name, used in imports.items() if ".deploy." in name and any(".report." in u for u in used)]


def test_the_commands_and_light_jobs_load_no_heavy_library():
    modules = "avlive.api, avlive.workflow.job, avlive.systems.identity.robust_voice"
    code = f"import sys, {modules}; print(*sorted({{name.partition('.')[0] for name in sys.modules}}))"
    loaded = subprocess.run([sys.executable, "-c", code], text=True, capture_output=True, check=True).stdout.split()
    assert "numpy" in loaded
    assert not {"librosa", "matplotlib", "pandas", "seaborn", "sklearn", "snakemake"} & set(loaded)


@pytest.mark.parametrize(
    ("edited", "addition", "changes"),
    [
        *((name, "x = 1\n", name != "apart") for name in ("main", "near", "pack/deep", "pack/sibling", "apart")),
        ("near", '# why\n\n\n"""What it is."""\n', False),
        ("main", '    """A docstring in a function."""\n', False),
        ("main", '    x = """A text that is used."""\n', True),
    ],
)
def test_it_changes_with_the_statements_that_are_imported_and_nothing_else(tmp_path, edited, addition, changes):
    sources = {
        "main": "import json\ndef late():\n    import near\n",
        "near": "from pack import (\n    deep,\n)\n",
        "pack/__init__": "",
        "pack/deep": "import main\nfrom . import sibling\n",
        "pack/sibling": "",
        "apart": "import main\n",
    }
    found = []
    for root, extra in ((tmp_path / "before", ""), (tmp_path / "after", addition)):
        (root / "pack").mkdir(parents=True)
        for name, text in sources.items():
            (root / f"{name}.py").write_text(text + extra * (name == edited))
        found.append(fingerprint(root / "main.py", root))
    assert (found[0] != found[1]) == changes


def test_a_cached_hash_is_used_only_for_the_same_source(tmp_path, monkeypatch):
    def hash_source(text):
        file.write_text(text)
        return module._parsed.__wrapped__(file)

    monkeypatch.setattr(module, "LIBRARY_ROOT", tmp_path)
    (file := tmp_path / "avlive/edited.py").parent.mkdir()
    first, second = hash_source("import a"), hash_source("import b")
    assert first[0] != second[0] and second[1] == ["b"]
    [cache_file] = tmp_path.rglob("*.fingerprint")
    cache_file.write_text(cache_file.read_text()[:-5])
    assert hash_source("import b") == second
    monkeypatch.setattr(module, "ast", None)
    assert hash_source("import b") == second
