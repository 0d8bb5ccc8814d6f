"""Writing a trace as the function `update` of `shaders/rules/particle.glsl`.

Of the user's text, only the letters and digits of names reach the shader.
"""

import re
from collections import Counter
from collections.abc import Iterable
from functools import lru_cache
from typing import Any, NamedTuple

import numpy as np

from gpusim.rules.graph import REDUCTIONS, Graph, Node, needed_for
from gpusim.rules.layout import vectors_of
from gpusim.rules.rule import Rule, RuleParams
from gpusim.rules.tracing import traced, traced_tally

MAX_EXPRESSION_LENGTH = 60  # characters; a longer one gets a variable
EACH = "@"  # begins a name that each of a thread's particles has for itself
INDENT = "    "

OPERATORS = {"add": "+", "subtract": "-", "multiply": "*", "divide": "/", "less": "<"}
OPERATORS |= {"less_equal": "<=", "equal": "==", "left_shift": "<<", "right_shift": ">>"}
OPERATORS |= {"bitwise_and": "&", "bitwise_or": "|", "bitwise_xor": "^"}
FUNCTIONS = {"absolute": "abs", "minimum": "min", "maximum": "max", "rint": "roundEven"}
FUNCTIONS |= {"sin": "sine", "cos": "cosine", "tanh": "hyperbolic_tangent"}
FUNCTIONS |= {"sqrt": "square_root", "log": "logarithm"}
OWN_FUNCTIONS = {"sin", "cos", "tanh", "arctan2", "power", "remainder", "floor_divide", "square"}
OWN_FUNCTIONS |= {"sqrt", "log", "within_period"}
INCLUDES = {
    "rules/functions.glsl": OWN_FUNCTIONS,
    "rules/random.glsl": {"random", "pair_random"},
    "rules/tables.glsl": {"entry"},
    "rules/bounded_sum.glsl": {"bounded_sum"},
}


class Unrolling(NamedTuple):
    """How a kernel's loops are written out. It changes the speed, and no bit of a result."""

    candidates: int = 1  # in one turn of the neighbor loop
    particles: int = 1  # of one thread, which then fetches each candidate once for all of them
    table_row: int = 0  # entries of a particle's row that wait in registers; with 0, none do
    flat_tables: frozenset[str] = frozenset()  # whose entries are all the same


class Program(NamedTuple):
    code: str
    uniforms: dict[str, Any]
    parameters: dict[str, str]  # by uniform: the parameter whose value it takes
    bundles: dict[str, list[str]]  # by the uniform that says where they lie: up to four tables
    extremes: dict[str, tuple[str, str]]  # by uniform: a table, and min or max


def program_of(
    rule: Rule, params: RuleParams, unrolling: Unrolling, *, is_tally: bool = False
) -> Program:
    """Write the rule's step, or its tally."""
    step = traced(rule, params)
    return _program(rule, traced_tally(rule, params) if is_tally else step, step, unrolling)


@lru_cache(maxsize=512)
def _program(rule: Rule, graph: Graph, step: Graph, unrolling: Unrolling) -> Program:
    return _Writer(rule, graph, unrolling, step.outputs).program(is_tally=graph is not step)


def _type(kind: str, width: int) -> str:
    scalar, prefix = {"b": ("bool", "b"), "i": ("int", "i"), "f": ("float", "")}[kind]
    return scalar if width == 1 else f"{prefix}vec{width}"


def _bare(expression: str) -> str:
    """Strip an expression's outer parentheses. Only an operator's begins with one."""
    return (
        expression[1:-1] if expression.startswith("(") and expression.endswith(")") else expression
    )


class _Writer:
    def __init__(
        self, rule: Rule, graph: Graph, unrolling: Unrolling, changing: Iterable[str]
    ) -> None:
        self._rule, self._graph, self._unrolling = rule, graph, unrolling
        self._changing = set(changing)  # the arrays that a step writes
        self._uses = Counter(
            [*graph.outputs.values(), *(arg for n in graph.nodes for arg in n.args)]
        )
        self._hoisted = {
            arg
            for node in graph.nodes
            for arg in node.args
            if not arg.per_neighbor and (node.per_neighbor or node.op in REDUCTIONS)
        }
        self._text: dict[Node, str] = {}
        self._taken: set[str] = set()
        self._declarations: list[str] = []
        self._uniforms: dict[str, Any] = {}
        self._parameters: dict[str, str] = {}
        self._bundles: dict[str, list[str]] = {}
        self._extremes: dict[str, tuple[str, str]] = {}
        self._before_loop: list[str] = []  # lines that the loop's body turned out to need
        self._fetched: dict[tuple[Node, ...], str] = {}  # the variable of a bundle's entries

    def program(self, *, is_tally: bool) -> Program:
        nodes = self._graph.nodes
        lines = self._for_each(
            [
                f"int {EACH}own_slot = slot_of({EACH}query);",
                f"vec4 {EACH}own = sorted_particle({EACH}own_slot);",
            ]
        )
        lines += self._for_each([f"look_around(vecN({EACH}own));"])[:1]
        for loop in range(self._graph.loops + 1):
            if loop:
                lines += self._loop([n for n in nodes if n.op in REDUCTIONS and n.loops == loop])
            lines += self._for_each(
                self._compute(
                    n
                    for n in nodes
                    if n.loops == loop and not (n.per_neighbor or n.op in REDUCTIONS)
                )
            )
        results = self._tally() if is_tally else self._store()
        lines += self._for_each([f"if (has_result({EACH}query)) {{", *_indented(results), "}"])
        ops = {node.op for node in nodes}
        if any(array.period for array in self._rule.arrays.values()):
            ops.add("within_period")
        head = [f'#include "{path}"' for path, uses in INCLUDES.items() if uses & ops]
        head += ["", "// The rule, as written from the model's own method.", *self._declarations]
        code = "\n".join([*head, "", "void update(int query) {", *_indented(lines), "}", ""])
        return Program(code, self._uniforms, self._parameters, self._bundles, self._extremes)

    def _for_each(self, lines: list[str]) -> list[str]:
        """Repeat lines for each of a thread's particles."""
        if self._unrolling.particles == 1:
            return [line.replace(EACH, "") for line in lines]
        return [
            line.replace(f"{EACH}query", f"query + {nth}").replace(EACH, f"p{nth}_")
            for nth in range(self._unrolling.particles)
            for line in lines
        ]

    def _loop(self, reductions: list[Node]) -> list[str]:
        self._before_loop, self._fetched = [], {}
        body = [
            f"vecN {EACH}offset = offset_from({EACH}own);",
            f"bool {EACH}is_near = is_neighbor({EACH}own_slot, {EACH}offset);",
            *self._compute(needed_for((node.args[0] for node in reductions), in_loop=True)),
        ]
        after = []
        for node in reductions:
            before, in_loop, then = self._reduction(node)
            self._before_loop += before
            body.append(in_loop)
            after.append(then)
        turn = []
        for nth in range(self._unrolling.candidates):
            turn += [f"take_candidate({nth});", "{", *_indented(self._for_each(body)), "}"]
        self._fetched = {}
        loop = ["BEGIN_TURNS", *_indented(turn), "END_TURNS"]
        return [*self._for_each(self._before_loop), *loop, *self._for_each(after)]

    def _reduction(self, node: Node) -> tuple[list[str], str, str]:
        """Write the lines of a reduction: before the loop, within it, and after it."""
        name = self._text[node] = self._variable(node.name or node.op)
        kind, term = _type(node.kind, node.width), self._text[node.args[0]]
        if node.op == "bounded_sum":
            most, total, scale = self._text[node.args[1]], *map(self._variable, ("terms", "scale"))
            return (
                [f"BoundedSum {total} = NO_TERMS;", f"precise float {scale} = 1.0 / {most};"],
                f"add_term({total}, {EACH}is_near ? {scale} * {term} : {kind}(0));",
                f"precise {kind} {name} = {most} * {kind}(total_of({total}));",
            )
        limit = f"{'MOST' if node.op == 'min' else 'LEAST'}_{_type(node.kind, 1).upper()}"
        nothing = f"{kind}({'0' if node.op == 'sum' else limit})"
        term = f"{EACH}is_near ? {term} : {nothing}"
        change = f"+= {term}" if node.op == "sum" else f"= {node.op}({name}, {term})"
        joining = f"JOIN_THREADS({name}, {node.op.upper()});"
        return [f"precise {kind} {name} = {nothing};"], f"{name} {change};", joining

    def _compute(self, nodes: Iterable[Node]) -> list[str]:
        """Give each node its text, and write the lines of those that need a variable."""
        lines: list[str] = []
        for node in nodes:
            if node.op in ("literal", "uniform", "parameter", "extreme", "offset"):
                self._text[node] = self._leaf(node)
                continue
            expression = self._entry(node, lines) if node.op == "entry" else self._expression(node)
            if name := self._variable_for(node, expression):
                qualifier, kind = "precise " if node.args else "", _type(node.kind, node.width)
                lines.append(f"{qualifier}{kind} {name} = {_bare(expression)};")
            self._text[node] = name or expression
        return lines

    def _variable_for(self, node: Node, expression: str) -> str:
        """Name the variable that holds a node, or give no name if its expression can stand."""
        if node.op in ("own", "other"):
            return EACH + self._name(f"{'me' if node.op == 'own' else 'near'}_{node.data}")
        stored = [f"new_{key}" for key, value in self._graph.outputs.items() if value is node]
        is_shared = self._uses[node] > 1 or node in self._hoisted or bool(stored)
        is_long = len(expression) > MAX_EXPRESSION_LENGTH
        if node.name or is_long or (is_shared and node.op != "component"):
            return self._variable(node.name or [*stored, "value"][0])
        return ""

    def _leaf(self, node: Node) -> str:
        if node.op == "offset":
            return f"{EACH}offset"
        if node.op == "extreme":
            name = self._uniform("float", "self_{}_{}".format(*node.data))
            self._extremes[name] = node.data
            return name
        if node.op == "parameter":
            self._parameters[name := self._uniform("float", f"self_{node.name}")] = node.data
            return name
        with np.errstate(over="ignore"):
            value = np.float32(node.data) if node.kind == "f" else node.data
        if node.op == "literal":
            text = str(value).lower()
            return f"({text})" if text.startswith("-") else text
        name = self._uniform(_type(node.kind, 1), f"self_{node.name}" if node.name else "constant")
        self._uniforms[name] = np.asarray(value).item()
        return name

    def _expression(self, node: Node) -> str:
        op, result = node.op, _type(node.kind, node.width)
        args = [self._text[arg] for arg in node.args]
        if op in ("where", "minimum", "maximum"):  # GLSL spreads no number over a vector here
            for index in range(op == "where", len(args)):
                if node.args[index].width < node.width:
                    args[index] = f"{result}({_bare(args[index])})"
        listed = ", ".join(map(_bare, args))
        match op:
            case "own" | "other":
                field = self._field(node.data, op)
                return field if node.kind == "f" else f"{result}({field})"
            case "random" | "pair_random":
                return f"{op}_number({EACH}own_slot, {EACH}own, {node.data})"
            case "component":
                return f"{args[0]}.{'xyz'[node.data]}"
            case "pack" | "convert":
                return f"{result}({listed})"
            case "sqrt" if node.args[0].op == "dot" and len({*node.args[0].args}) == 1:
                return f"sqrt({listed})"  # of a length, which needs no guard
            case "where":
                return f"({args[0]} ? {args[1]} : {args[2]})"
            case "negative" | "not":
                return f"({'-' if op == 'negative' else '!'}{args[0]})"
        if op in OPERATORS:
            doubled = node.kind == "b" and op.startswith("bitwise")
            return f"({args[0]} {OPERATORS[op] * (1 + doubled)} {args[1]})"
        return f"{FUNCTIONS.get(op, op)}({listed})"

    def _entry(self, node: Node, lines: list[str]) -> str:
        """Write a table's entry, as a part of one fetch for all that are read at that place."""
        arrays = self._rule.arrays
        alike = [
            other
            for other in self._graph.nodes
            if (other.op, other.args) == ("entry", node.args)
            and arrays[other.data].shape == arrays[node.data].shape
        ]
        first, part = divmod(alike.index(node), 4)
        together = tuple(alike[4 * first : 4 * first + 4])
        if together not in self._fetched:
            name = self._fetched[together] = self._variable("entries")
            lines += self._fetch(name, [entry.data for entry in together], node.args)
        return f"{self._fetched[together]}.{'xyzw'[part]}"

    def _fetch(self, name: str, tables: list[str], indices: tuple[Node, ...]) -> list[str]:
        bundle = self._uniform("ivec3", f"self_{tables[0]}")
        self._bundles[bundle] = tables
        # An array that no step changes was held to the table's sides when it was given.
        if any(i.op not in ("own", "other") or i.data in self._changing for i in indices):
            row, column, *_ = *(self._text[index] for index in indices), "0"
            return [f"vec4 {name} = entries({bundle}, {row}, {column});"]
        row, column, *_ = (
            *(
                self._text[index]
                if self._rule.arrays[index.data].least >= 0
                else f"from_start({self._text[index]}, {bundle}.{side})"
                for index, side in zip(indices, "yz", strict=False)
            ),
            "0",
        )
        if not self._unrolling.table_row or [index.op for index in indices] != ["own", "other"]:
            return [f"vec4 {name} = entries_within({bundle}, {row}, {column});"]
        held = [self._variable("row") for _ in range(self._unrolling.table_row)]
        self._before_loop += [
            f"vec4 {entries} = entries_within({bundle}, {row}, min({nth}, {bundle}.z - 1));"
            for nth, entries in enumerate(held)
        ]
        flat = self._unrolling.flat_tables
        parts = "".join(p for p, table in zip("xyzw", tables, strict=False) if table not in flat)
        return [f"vec4 {name} = {held[0]};"] + [
            f"{name}.{parts} = {column} >= {nth} ? {entries}.{parts} : {name}.{parts};"
            for nth, entries in enumerate(held)
            if nth and parts
        ]

    def _field(self, name: str, whose: str) -> str:
        whose = f"{EACH}own" if whose == "own" else whose
        for record, vectors in vectors_of(self._rule).items():
            for index, vector in enumerate(vectors):
                held = whose if record == "particles" else f"{record}_of({whose}_slot, {index})"
                first = 0
                for field in vector:
                    if field.name == name:
                        return f"{held}.{'xyzw'[first : first + field.width]}"
                    first += field.width
        raise KeyError(name)

    def _store(self) -> list[str]:
        lines, new = [], {}
        for name, node in self._graph.outputs.items():
            new[name] = _bare(self._text[node])
            if node.kind == "f" and name != "position":
                lines.append(f"check({new[name]});")
            array = self._rule.arrays[name]
            if array.period:
                new[name] = f"within_period({new[name]}, {float(array.period)})"
            if array.has_limits:
                whole = f"{_type('f', node.width)}({new[name]})"
                line = f"check_limits({whole}, {float(array.least)}, {float(array.most)});"
                lines.append(f"if (WRAP == 0) {line}" if name == "position" else line)
        for record, vectors in vectors_of(self._rule).items():
            for index, vector in enumerate(vectors):
                parts = [new.get(name) or self._field(name, "own") for name, _ in vector]
                parts += ["0"] * (4 - sum(width for _, width in vector))
                value = f"{'ivec4' if record == 'ints' else 'vec4'}({', '.join(parts)})"
                if record == "particles":
                    lines.append(f"store_particle({EACH}own_slot, {EACH}own, {value});")
                else:
                    lines.append(
                        f"new_{record}[{EACH}own_slot * {len(vectors)} + {index}] = {value};"
                    )
        return lines

    def _tally(self) -> list[str]:
        terms = enumerate(self._graph.outputs.values())
        return [f"tally({nth}, {_bare(self._text[node])});" for nth, node in terms]

    def _uniform(self, kind: str, wish: str) -> str:
        name = self._name(wish)
        self._declarations.append(f"PER_WORLD {kind} {name};")
        return name

    def _variable(self, wish: str) -> str:
        """Name a variable. Its number keeps it from being a keyword, or a name around it."""
        return EACH + self._name(wish, numbered=True)

    def _name(self, wish: str, *, numbered: bool = False) -> str:
        stem = "_".join(re.findall("[A-Za-z0-9]+", wish[:40]))
        if not re.match("(?!gl)[a-z]", stem, re.IGNORECASE):
            stem = f"value_{stem}".rstrip("_")
        name, number = stem, 0
        while name in self._taken or (not number and (numbered or "_" not in stem)):
            number += 1
            name = f"{stem}_{number}"
        self._taken.add(name)
        return name


def _indented(lines: Iterable[str]) -> list[str]:
    return [INDENT + line for line in lines]
