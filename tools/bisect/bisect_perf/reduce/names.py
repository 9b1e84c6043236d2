"""Which edits cannot run apart, judging by the names that they define and use.

Restored code needs the restored definitions of its names, and deleting a definition takes its new users along. This
only proposes sets. It may join too much, which a last pass tries to part, or too little, and then a trial fails.
"""

import ast
import importlib.util
from collections import Counter, defaultdict
from collections.abc import Collection, Iterable, Iterator, Sequence
from contextlib import suppress
from functools import cache

from bisect_perf.history.diffs.edits import Edit, Files
from bisect_perf.history.diffs.pieces import DEFINITIONS, parse

Name = tuple[str, str, str]
"""A module, a scope in it and a name. With no module it is an attribute of anything, or else a module itself."""
_ATTRIBUTE = "."


def _module(file: str) -> str:
    return file.removesuffix(".py").removesuffix("/__init__").replace("/", ".")


def _bound(nodes: Iterable[ast.AST], module: str, scope: str) -> Iterator[Name]:
    for node in nodes:
        inside = scope
        match node:
            case ast.Name(id=name, ctx=ast.Store()) | ast.arg(arg=name):
                yield module, scope, name
            case ast.Attribute(attr=name, ctx=ast.Store()):
                yield module, _ATTRIBUTE, name
            case ast.alias(name=name, asname=alias):
                yield module, scope, alias or name.partition(".")[0]
            case _ if isinstance(node, DEFINITIONS):
                yield module, scope, node.name
                inside = f"{scope}.{node.name}".lstrip(".")
        yield from _bound(ast.iter_child_nodes(node), module, inside)


def _used(nodes: Iterable[ast.AST], edit: Edit) -> Iterator[Name]:
    module, parts = _module(edit.file), edit.scope.name.split(".")
    scopes = {".".join(parts[:depth]) for depth in range(len(parts) + 1)}
    for node in (each for top in nodes for each in ast.walk(top)):
        match node:
            case ast.Name(id=name, ctx=ast.Load()):
                yield from ((module, scope, name) for scope in scopes)
            case ast.Attribute(attr=name, ctx=ast.Load()):
                yield "", _ATTRIBUTE, name
            case ast.Import(names=aliases):
                yield from (("", "", alias.name) for alias in aliases)
            case ast.ImportFrom(module=source, names=aliases, level=level):
                with suppress(ImportError):
                    package = edit.file.rpartition("/")[0].replace("/", ".")
                    source = importlib.util.resolve_name("." * level + (source or ""), package)
                    yield "", "", source
                    yield from (n for a in aliases for n in ((source, "", a.name), ("", "", f"{source}.{a.name}")))


def _parameters(nodes: Sequence[ast.AST]) -> dict[str, int]:
    functions = (node for node in nodes if isinstance(node, ast.FunctionDef | ast.AsyncFunctionDef))
    return {f.name: sum(isinstance(each, ast.arg) for each in ast.walk(f.args)) for f in functions}


class Names:
    """`files` are the culprit's."""

    def __init__(self, hunks: Sequence[Edit], files: Files) -> None:
        self._hunk_of = {edit: hunk for hunk in hunks for edit in (hunk, *hunk.descendants())}
        self._bindings = Counter[Name]()
        for file in {hunk.file for hunk in hunks} & files.keys():
            self._bindings.update(_bound(filter(None, [parse(files[file])]), _module(file), ""))
        self._restoring, self._binding, self._using = (defaultdict[Name, set[Edit]](set) for _ in range(3))
        self._removed: dict[Edit, set[Name]] = {}
        for edit in self._hunk_of:
            self._add(edit)
        self._needs = cache(self._direct_needs)

    def _add(self, edit: Edit) -> None:
        module, scope = _module(edit.file), edit.scope.name
        old, new = (Counter(_bound(nodes, module, scope)) for nodes in (edit.old, edit.new))
        restored = {name for name in old if not self._bindings[name]}
        removed = {name for name, times in new.items() if times == self._bindings[name] and name not in old}
        before, after = _parameters(edit.old), _parameters(edit.new)
        # To its callers, a function with more or fewer parameters is another function.
        resigned = {(module, scope, name) for name in before if after.get(name, before[name]) != before[name]}
        for names, of_file in ((restored, edit.lines is not None), (removed, edit.lines is None)):
            names |= resigned
            shown = (_ATTRIBUTE,) if edit.scope.is_function else (_ATTRIBUTE, scope)
            names |= {("", _ATTRIBUTE, name) for _, where, name in names if where in shown}
            names |= {("", "", module)} if edit.is_file and of_file else set()
        self._removed[edit] = removed
        for index, members in ((self._restoring, restored), (self._binding, old), (self._using, _used(edit.new, edit))):
            for name in members:
                index[name].add(edit)

    def _direct_needs(self, edit: Edit) -> set[Edit]:
        """The smallest edits that will do."""
        needs = [self._restoring[name] for name in _used(edit.old, edit)]
        needs += [self._binding[name] - {edit} or self._using[name] for name in self._removed[edit]]
        return {each for found in needs for each in found if found.isdisjoint(each.descendants())}

    def closed(self, edits: Iterable[Edit], without: Collection[Edit] = (), *, finely: bool = False) -> frozenset[Edit]:
        """The edits with all that they need, less those that are parts of others.

        Hunks are joined by whole hunks, unless it is to be done `finely` or the edits hold a part already.
        """
        found, waiting = set[Edit](), list(edits)
        finely = finely or any(self._hunk_of[edit] is not edit for edit in waiting)
        while waiting:
            if (edit := waiting.pop()) not in found and edit not in without and self._hunk_of[edit] not in without:
                found.add(edit)
                waiting += [each if finely else self._hunk_of[each] for each in self._needs(edit)]
        return frozenset(found.difference(*(edit.descendants() for edit in found)))
