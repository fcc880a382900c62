"""Breaks the safety code in one small way at a time, and checks that a test notices each.

    python benchmarks/mutants.py                  # all of MODULES; exits with 1 if one survives
    python benchmarks/mutants.py gate stopping    # only these

A mutant has one operator or `min` swapped, or one `not` dropped. It lives only in the memory of a
forked process, which runs that module's tests until the first failure.
"""

import ast
import importlib
import os
import signal
import sys
from collections.abc import Iterator
from copy import deepcopy
from pathlib import Path

import pytest
import scipy.optimize  # noqa: F401  so that each fork has it already

ROOT = Path(__file__).parents[1]
MODULES = {
    "gate": ("test_gate.py",),
    "bounds": ("test_gate.py",),
    "separation": ("test_gate.py",),
    "stopping": ("test_gate.py",),
    "clearances": ("test_clearances.py",),
    "supervisor": ("test_supervisor.py", "test_clearances.py"),
}
SWAPS: dict[type[ast.AST], type[ast.AST]] = {
    ast.Add: ast.Sub,
    ast.Sub: ast.Add,
    ast.Mult: ast.Div,
    ast.Div: ast.Mult,
    ast.And: ast.Or,
    ast.Or: ast.And,
    ast.Lt: ast.GtE,
    ast.LtE: ast.Gt,
    ast.Gt: ast.LtE,
    ast.GtE: ast.Lt,
    ast.Eq: ast.NotEq,
    ast.NotEq: ast.Eq,
    ast.USub: ast.UAdd,
}
CALLS = {"min": "max", "max": "min", "any": "all", "all": "any"}
TIMEOUT_S = 60


def mutate(node: ast.AST) -> bool:
    """Returns whether it is a node that can be changed."""
    match node:
        case ast.UnaryOp(op=ast.Not()):
            node.operand = ast.UnaryOp(ast.Not(), node.operand)
        case ast.BinOp() | ast.BoolOp() | ast.UnaryOp() | ast.AugAssign() if type(node.op) in SWAPS:
            node.op = SWAPS[type(node.op)]()
        case ast.Compare(ops=[first, *_]) if type(first) in SWAPS:
            node.ops[0] = SWAPS[type(first)]()
        case ast.Call(func=ast.Name(id=name)) if name in CALLS:
            node.func = ast.Name(CALLS[name], ast.Load())
        case _:
            return False
    return True


def mutants(source: str) -> Iterator[tuple[str, ast.Module]]:
    tree = ast.parse(source)
    for number, original in enumerate(ast.walk(tree)):
        if mutate(deepcopy(original)):
            twin = deepcopy(tree)
            node = list(ast.walk(twin))[number]
            mutate(node)
            yield f"{node.lineno}: {ast.unparse(node)[:90]}", ast.fix_missing_locations(twin)


def passes(name: str, tree: ast.Module) -> bool:
    if child := os.fork():
        return os.waitpid(child, 0)[1] == 0
    try:
        signal.alarm(TIMEOUT_S)
        for stream in sys.stdout, sys.stderr:
            os.dup2(os.open(os.devnull, os.O_WRONLY), stream.fileno())
        module = importlib.import_module(f"skytrack.safety.{name}")
        exec(compile(tree, name, "exec"), vars(module))
        tests = [str(ROOT / "tests/safety" / file) for file in MODULES[name]]
        os._exit(pytest.main([*tests, "-x", "-p", "no:cacheprovider", "--tb=no"]))
    finally:
        os._exit(1)


def main(names: list[str]) -> bool:
    survivors = 0
    for name in names:
        source = (ROOT / f"skytrack/safety/{name}.py").read_text()
        if not passes(name, ast.parse(source)):
            sys.exit(f"the tests of {name} fail as it is")
        made = list(mutants(source))
        for change, tree in made:
            if passes(name, tree):
                survivors += 1
                print(f"survived: {name}.py:{change}", flush=True)
        print(f"{name}: {len(made)} mutants", flush=True)
    return not survivors


if __name__ == "__main__":
    sys.exit(not main(sys.argv[1:] or list(MODULES)))
