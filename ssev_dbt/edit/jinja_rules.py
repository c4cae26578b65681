"""Refuses the Jinja that a reply may not add, before dbt renders any of it.

A new file may keep whatever the old one had. Beyond that it gets conditions, loops, var(), a
literal ref() or source(), and the macros that only write SQL.
"""

import re
from collections import Counter
from collections.abc import Iterator
from functools import cache

from jinja2 import TemplateError, meta, nodes
from jinja2.sandbox import SandboxedEnvironment

from ssev_dbt.core.errors import Refused
from ssev_dbt.project.macro_calls import ProjectMacros

_LITERAL_CALLS = ("ref", "source", "function")
_CALLS = ("var", "is_incremental", "range", "adapter.quote", "adapter.get_columns_in_relation")
_VALUES = ("this", "target.name", "target.type", "execute", "run_started_at")
_METHODS = re.compile(r"items|keys|values|get|append|lower|upper|replace|split|strip|join|strftime")
_NAME_CONFIG = ("tags", "unique_key", "cluster_by", "sort", "dist", "on_schema_change")
_NEVER_NEW = (
    nodes.CallBlock | nodes.Macro | nodes.Import | nodes.FromImport | nodes.Include | nodes.Extends
) | nodes.Pow
_HINT = (
    "Keep the file's hooks and config as they are. New Jinja may use only conditions, loops, "
    "var(), a literal ref() or source(), and macros that just write SQL."
)

_Use = tuple[str, str]  # what to call it, and all of its syntax tree


def refuse_new_jinja(old: str, new: str, macros: ProjectMacros) -> None:
    try:
        after = Counter(_guarded_uses(new, macros))
    except (TemplateError, RecursionError) as error:
        raise Refused(f"Its Jinja can't be read: {error}", "Correct it.") from error
    try:
        before = Counter(_guarded_uses(old, macros))
    except (TemplateError, RecursionError):
        before = Counter()
    if added := sorted({name for name, _ in after - before}):
        raise Refused(f"It adds or changes {', '.join(added)}, which an edit may not.", _HINT)
    if dropped := sorted({name for name, _ in before - after if name.startswith("config ")}):
        raise Refused(f"It drops {', '.join(dropped)}, which an edit may not.", _HINT)


def _guarded_uses(text: str, macros: ProjectMacros) -> list[_Use]:
    tree = _environment().parse(text)
    from_dbt = meta.find_undeclared_variables(_environment().parse(text))  # it alters its tree
    found = list(_not_allowed(tree, macros, from_dbt))
    uses = [(name, repr(node)) for name, node in found]
    # A variable that feeds a hook or a query is as guarded as that is.
    feeding = {name for _, node in found for name in _names(node)}
    setters = list[nodes.Node](
        tree.find_all((nodes.Assign, nodes.AssignBlock, nodes.For, nodes.With))
    )
    setters += (it for it in tree.find_all(nodes.Call) if _dotted(it.node).endswith(".append"))
    feeding &= {name.name for name in tree.find_all(nodes.Name) if name.ctx != "load"}
    while touching := [node for node in setters if feeding & _names(_assignment(node))]:
        setters = [node for node in setters if node not in touching]
        for node in touching:
            name = min(feeding & _names(_assignment(node)))
            uses.append((f"the variable {name}", repr(_assignment(node))))
            feeding |= _names(_assignment(node)) - from_dbt
    return uses


def _assignment(node: nodes.Node) -> nodes.Node:
    """Of a loop, only what it iterates over and what it calls each item."""
    return nodes.Assign(node.target, node.iter) if isinstance(node, nodes.For) else node


def _not_allowed(
    node: nodes.Node, macros: ProjectMacros, from_dbt: set[str]
) -> Iterator[tuple[str, nodes.Node]]:
    children = list(node.iter_child_nodes())
    if isinstance(node, _NEVER_NEW):
        yield f"a Jinja {type(node).__name__}", node
        return
    if isinstance(node, nodes.Call):
        name, children = _dotted(node.node), children[1:]
        is_dbts = name.partition(".")[0] in from_dbt or name == "range"
        if name == "config":
            yield from _guarded_config(node)
            return
        if name in _LITERAL_CALLS:
            values = (it.value if isinstance(it, nodes.Keyword) else it for it in children)
            if not all(isinstance(value, nodes.Const) for value in values):
                yield f"a computed {name}()", node
            return
        if name == "var" and not _is_public(children[0] if children else node, macros):
            yield "a var() that may be secret", node
            return
        if isinstance(node.node, nodes.Getattr) and _METHODS.fullmatch(node.node.attr):
            children.append(node.node.node)
        elif not (is_dbts and (name in _CALLS or macros.only_writes_sql(name))):
            yield f"{name or 'a call'}()", node
            return
    elif name := _dotted(node):
        if name.partition(".")[0] in from_dbt and name not in _VALUES:
            yield name, node
        return
    for child in children:
        yield from _not_allowed(child, macros, from_dbt)


def _is_public(var: nodes.Node, macros: ProjectMacros) -> bool:
    return isinstance(var, nodes.Const) and not macros.is_secret(str(var.value))


def _guarded_config(call: nodes.Call) -> Iterator[tuple[str, nodes.Node]]:
    for argument in call.iter_child_nodes(exclude=("node",)):
        if not isinstance(argument, nodes.Keyword):
            yield "config as a dictionary", argument
            continue
        value = argument.value
        items = value.items if isinstance(value, nodes.List | nodes.Tuple) else [value]
        words = [str(item.value) if isinstance(item, nodes.Const) else "" for item in items]
        if argument.key == "materialized" and words in (["table"], ["view"]):
            continue
        if argument.key not in _NAME_CONFIG or not all(word.isidentifier() for word in words):
            yield f"config {argument.key}", argument


def _dotted(node: nodes.Node) -> str:
    """Such as `dbt_utils.star`. Empty for any other expression."""
    if isinstance(node, nodes.Getattr):
        owner = _dotted(node.node)
        return owner and f"{owner}.{node.attr}"
    return node.name if isinstance(node, nodes.Name) else ""


def _names(node: nodes.Node) -> set[str]:
    found = (node, *node.find_all(nodes.Name))
    return {each.name for each in found if isinstance(each, nodes.Name)}


@cache
def _environment() -> SandboxedEnvironment:
    environment = SandboxedEnvironment(extensions=["jinja2.ext.do", "jinja2.ext.loopcontrols"])
    environment.intercepted_binops = frozenset(("*", "**"))  # or Jinja works them out at once
    environment.filters |= dict.fromkeys(("as_bool", "as_number", "as_text", "as_native"), str)
    return environment
