"""Has dbt render macro calls that come from outside the project, such as a coding agent's.

What a call renders to is shown to its author, and no mask can follow a value into SQL text. So a
call takes only literals, and no macro that it reaches may read a secret or run a query.
"""

import re
import uuid
from collections import defaultdict
from collections.abc import Iterable, Iterator
from typing import Any

import msgspec
from jinja2 import Environment, TemplateSyntaxError, nodes
from msgspec import Struct

from ssev_dbt.core.errors import DbtFailed, Refused, SsevError, did_you_mean, nearest
from ssev_dbt.project.artifacts import read_manifest
from ssev_dbt.project.compiled import compiled_sql
from ssev_dbt.project.partial import PartialProject
from ssev_dbt.project.project import Project
from ssev_dbt.sql.jinja import OPENER, Ref

HINT = "Use only ref(), source() and calls of the project's macros, with literal arguments."
_JINJA = Environment(extensions=["jinja2.ext.do", "jinja2.ext.loopcontrols"])
_NAMING = ("ref", "source", "function")
_REVEALING = frozenset(
    """builtins context dbt_metadata_envs debug env_var graph invocation_args_dict load_agate_table
    load_result render run_query statement submit_python_job write""".split()  # noqa: SIM905
)
_SAFE_ATTRIBUTES = {
    "adapter": {"behavior", "dispatch", "get_columns_in_relation", "get_relation", "quote", "type"},
    "target": {"catalog", "database", "dataset", "name", "project", "schema", "type"},
}
_LOOKS_UP = re.compile(r"\.\s*(?:get_columns_in_relation|get_relation)\b")
_SETS_CONFIG = re.compile(r"\bconfig\s*(?:\(|\.\s*set\b)")
_SECRET_NAME = re.compile(
    r"passw|pwd|secret|token|credential|salt|pepper|(?:api|access|private|crypt\w*|hash)_?key", re.I
)


class MacroCode(Struct, gc=False):
    name: str
    package_name: str
    macro_sql: str
    description: str | None = None


class ProjectMacros:
    """Tells which macros may be called by text from outside the project."""

    def __init__(
        self, macros: Iterable[MacroCode] = (), adapter: str = "", secret_vars: Iterable[str] = ()
    ) -> None:
        self.all, self._secret_vars = list(macros), set(secret_vars)
        self._by_name: dict[str, list[MacroCode]] = defaultdict(list)
        for macro in self.all:
            self._by_name[macro.name].append(macro)
        self._packages = {macro.package_name for macro in self.all}
        # What a dispatch may choose. The manifest holds only this adapter, and those it builds on.
        adapters = {name.removeprefix("dbt_") for name in self._packages}
        self._prefixes = {"default", adapter, *adapters}

    @classmethod
    def of(cls, project: Project) -> "ProjectMacros":
        stored = read_manifest(project.target_path / "manifest.json").macros.values()
        declared = (layout.declared_vars for layout in project.layout.with_packages())
        return cls(
            (msgspec.json.decode(raw, type=MacroCode) for raw in stored),
            project.connection().adapter,
            (name for own in declared for name in _from_environment(own)),
        )

    def only_writes_sql(self, called: str) -> bool:
        """Whether a macro, as `name` or `package.name`, reveals nothing and sets no config."""
        package, _, name = called.rpartition(".")
        if not any(package in ("", it.package_name) for it in self._by_name.get(name, ())):
            return False
        try:
            return not any(map(_SETS_CONFIG.search, self._code_reached(name)))
        except Refused:
            return False

    def is_secret(self, var: str) -> bool:
        return var in self._secret_vars or bool(_SECRET_NAME.search(var))

    def check(self, tag: str) -> list[Ref]:
        """The tables that it names. Raises Refused unless it is one call, and safe to render."""
        try:
            template = _JINJA.parse(tag)
            match template.body:
                case [nodes.Output(nodes=[nodes.Call() as call])]:
                    called = set(self._called(call))
                case _:
                    raise Refused(f"{tag[:80]} is not a call of a macro.", HINT)
        except (TemplateSyntaxError, RecursionError) as error:
            raise Refused(f"{tag[:80]} is not valid Jinja.", HINT) from error
        for call in template.find_all(nodes.Call):
            if (name := self._name_of(call.node)) not in called:
                continue
            code = self._code_reached(name)
            # dbt pastes these arguments into its own query of the catalog.
            if any(map(_LOOKS_UP.search, code)) and not all(
                map(_is_name, (*call.args, *call.kwargs))
            ):
                message = f"The macro {name} looks up a table, so it takes only plain names."
                raise Refused(message, "Give it ref(), source(), names and lists of names.")
        return [ref for each in template.find_all(nodes.Call) if (ref := _table(each))]

    def _code_reached(self, name: str) -> list[str]:
        """Of a macro and all that it may call. Raises Refused if any may reveal something."""
        reached = [name]
        for each in reached:  # grows as it is walked
            for macro in self._by_name[each]:
                reached += set(self._needs(macro, name)).difference(reached)
        return [macro.macro_sql for each in reached for macro in self._by_name[each]]

    def _called(self, node: nodes.Node) -> Iterator[str]:
        """The macros that a call or one of its arguments names."""
        match node:
            case nodes.Const(value=value) if not OPENER.search(str(value)):
                return
            case (
                nodes.List()
                | nodes.Tuple()
                | nodes.Dict()
                | nodes.Pair()
                | nodes.Keyword()
                | nodes.Neg()
            ):
                arguments = list(node.iter_child_nodes())
            case nodes.Call(dyn_args=None, dyn_kwargs=None):
                name = self._name_of(node.node)
                if name in (*_REVEALING, "var", "config"):
                    raise Refused(f"{name}() can't be used in a candidate.", HINT)
                if name not in self._by_name and name not in _NAMING:
                    hint = did_you_mean(nearest(name, self._by_name, 1), HINT)
                    raise Refused(f"The project has no macro {name}.", hint)
                yield from {name}.difference(_NAMING)
                arguments = [*node.args, *node.kwargs]
            case _:
                raise Refused("A macro's argument must be a literal with no Jinja in it.", HINT)
        for argument in arguments:
            yield from self._called(argument)

    def _name_of(self, node: nodes.Node) -> str:
        match node:
            case nodes.Name(name=name):
                return name
            case nodes.Getattr(node=nodes.Name(name=package), attr=name) if any(
                macro.package_name == package for macro in self._by_name.get(name, ())
            ):
                return name
        raise Refused("It calls something that is no macro of this project.", HINT)

    def _needs(self, macro: MacroCode, called: str) -> Iterator[str]:
        """The names of the macros that it may call. Raises Refused if it may reveal something."""

        def refusal(what: str) -> Refused:
            through = "" if macro.name == called else f", through {macro.name},"
            message = (
                f"The macro {called}{through} uses {what}, so its SQL may hold a secret or data."
            )
            return Refused(message, "Write that part out in SQL.")

        try:
            tree = _JINJA.parse(macro.macro_sql)
        except TemplateSyntaxError:
            raise refusal("Jinja that only dbt reads") from None
        names = list(tree.find_all(nodes.Name))
        local = {name.name for name in names if name.ctx == "param"}
        local |= {name.name for name in names if name.ctx == "store"} - _REVEALING
        attributes = {id(it.node): it.attr for it in tree.find_all(nodes.Getattr)}
        first_arguments = {id(it.node): it.args[0] for it in tree.find_all(nodes.Call) if it.args}
        for node in (it for it in names if it.ctx == "load" and it.name not in local):
            name, attribute = node.name, attributes.get(id(node), "")
            if name in _REVEALING or (name in self._packages and attribute in _REVEALING):
                raise refusal(attribute if name in self._packages else name)
            if name in _SAFE_ATTRIBUTES and attribute not in _SAFE_ATTRIBUTES[name]:
                raise refusal(f"{name}.{attribute}".rstrip("."))
            if name == "var" and attribute != "has_var":
                var = _literal(first_arguments.get(id(node)))
                if var is None or self.is_secret(var):
                    raise refusal(f"the var {var}" if var else "a var that it does not name")
            if name in self._packages and name not in self._by_name and not attribute:
                raise refusal(f"any macro of {name}")
            yield from {name, attribute if name in self._packages else name} & self._by_name.keys()
        for it in tree.find_all(nodes.Call):
            if isinstance(it.node, nodes.Getattr) and it.node.attr == "dispatch":
                given = [*it.args, *(word.value for word in it.kwargs if word.key == "macro_name")]
                if not (given and (target := _literal(given[0]))):
                    raise refusal("a macro that it does not name")
                yield from {
                    f"{prefix}__{target}" for prefix in self._prefixes
                } & self._by_name.keys()


def render_calls(project: Project, tags: Iterable[str]) -> dict[str, str | SsevError]:
    """For tags that passed `ProjectMacros.check`. One read-only dbt process renders them all."""
    folder, stem = project.analysis_paths[0], f"call_{uuid.uuid4().hex[:8]}"
    paths = {tag: folder / f"{stem}_{number}.sql" for number, tag in enumerate(tags)}
    with PartialProject(project) as partial:
        for tag, path in paths.items():
            partial.substitute(path, f"[{tag}]")  # the brackets keep its outer whitespace
        texts = compiled_sql(project, list(paths.values()), partial)
    outputs = {tag: _inside_brackets(texts[path]) for tag, path in paths.items()}
    # An error while dbt parses one call stops them all.
    at_fault = [
        tag
        for tag, output in outputs.items()
        if isinstance(output, SsevError) and paths[tag].name in output.message
    ]
    stopped = [tag for tag, output in outputs.items() if isinstance(output, DbtFailed)]
    others = [tag for tag in stopped if tag not in at_fault]
    return outputs | render_calls(project, others) if at_fault and others else outputs


def _is_name(node: nodes.Node) -> bool:
    if isinstance(node, nodes.List | nodes.Tuple | nodes.Keyword):
        return all(map(_is_name, node.iter_child_nodes()))
    if isinstance(node, nodes.Call):
        return _table(node) is not None
    return isinstance(node, nodes.Const) and bool(re.fullmatch(r"[\w.$]*", str(node.value)))


def _table(call: nodes.Call) -> Ref | None:
    if not (isinstance(call.node, nodes.Name) and call.node.name in ("ref", "source")):
        return None
    names = [_literal(argument) or "" for argument in call.args]
    return call.node.name, *names, *(f"v={_literal(word.value)}" for word in call.kwargs)


def _literal(node: nodes.Node | None) -> str | None:
    return str(node.value) if isinstance(node, nodes.Const) else None


def _from_environment(declared: Any) -> Iterator[str]:
    """The vars that hold Jinja, such as env_var(), at the top or under a package's name."""
    for name, value in declared.items() if isinstance(declared, dict) else ():
        if re.search(r"\b(?:env_var|var|target)\b", str(value)) and OPENER.search(str(value)):
            yield str(name)
            yield from _from_environment(value)


def _inside_brackets(text: str | SsevError) -> str | SsevError:
    if isinstance(text, SsevError):
        return text
    if not (text.startswith("[") and text.endswith("]")):  # dbt has put a CTE before it
        return Refused("A macro can't be given an ephemeral model.", "Write that part out in SQL.")
    return text[1:-1]
