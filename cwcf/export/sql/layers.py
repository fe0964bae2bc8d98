"""A graph of expressions as one SELECT, whose shared parts are each computed once.

SQL has no variables. So an expression that is used more than once becomes a column of a subquery,
and each such layer passes on the columns that the outer ones still need. The query then grows with
the size of the graph, where writing every use out would grow exponentially. The layers are nested,
because Spark takes minutes to plan a long chain of WITH clauses.
"""

from collections import Counter
from collections.abc import Iterable

from cwcf.export.sql.dialects import Dialect
from cwcf.export.sql.expressions import Sql

MOST_NESTING = 12  # deeper expressions are cut into columns, as parsers work by recursion


def select(outputs: dict[str, Sql], table: str, dialect: Dialect) -> str:
    """Returns the SELECT for the named columns `outputs`. `table` must be quoted already."""
    nodes, same = _distinct(outputs.values())
    uses = Counter(same[own] for own in outputs.values())
    for node in reversed(nodes):  # a cheap expression is repeated, and with it all that it uses
        for part in node.parts:
            uses[same[part]] += uses[node] if node.is_cheap else 1

    # How each expression is written where it is used, the columns that this names, and its depth.
    texts, named, nesting = dict[Sql, str](), dict[Sql, set[int]](), dict[Sql, int]()
    columns: list[tuple[str, set[int]]] = []  # each one's definition, and the columns that it names
    layer_of: list[int] = []
    for node in nodes:
        parts = [same[part] for part in node.parts]
        texts[node] = node.text.format(*map(texts.get, parts)) if parts else node.text
        named[node] = set().union(*(named[part] for part in parts))
        nesting[node] = 1 + max((nesting[part] for part in parts), default=0)
        is_shared = bool(parts) and uses[node] > 1 and not node.is_cheap
        if node.reads_table or is_shared or nesting[node] > MOST_NESTING:
            columns.append((texts[node], named[node]))
            layer_of.append(1 + max((layer_of[own] for own in named[node]), default=0))
            texts[node], named[node], nesting[node] = f"c{len(columns)}", {len(columns) - 1}, 0

    results = [f"{texts[same[own]]} AS {dialect.name(name)}" for name, own in outputs.items()]
    needed = set().union(*(named[same[own]] for own in outputs.values()))
    heads = [_head([dialect.last_fence.format(",\n  ".join(results))])]  # the outermost first
    for layer in range(max(layer_of, default=0), 0, -1):
        made = sorted(own for own in needed if layer_of[own] == layer)
        lines = [f"{columns[own][0]} AS c{own + 1}" for own in made]
        if passed := sorted(needed.difference(made)):
            lines.insert(0, ", ".join(f"c{own + 1}" for own in passed))
        heads.append(_head(lines))
        needed = set(passed).union(*(columns[own][1] for own in made))
    tails = (f"{dialect.fence}\n) AS layer_{layer}" for layer in range(1, len(heads)))
    return "(".join(heads) + table + "".join(tails)


def _head(lines: list[str]) -> str:
    return "SELECT\n  " + ",\n  ".join(lines) + "\nFROM "


def _distinct(roots: Iterable[Sql]) -> tuple[list[Sql], dict[Sql, Sql]]:
    """Returns the distinct expressions that `roots` need, each after its parts.

    It also returns a map from every expression to the first one that is equal to it.
    """
    found, stack = set(), list(roots)
    while stack:
        if (node := stack.pop()) not in found:
            found.add(node)
            stack += node.parts
    first: dict[tuple[object, ...], Sql] = {}
    same: dict[Sql, Sql] = {}
    for node in sorted(found, key=lambda own: own.order):
        same[node] = first.setdefault((node.text, *map(same.get, node.parts)), node)
    return list(first.values()), same
