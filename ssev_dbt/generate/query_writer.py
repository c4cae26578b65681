"""Has generators write queries, runs each one, and sends back those with a problem."""

from collections.abc import Sequence
from concurrent.futures import wait
from dataclasses import dataclass, field, replace
from functools import partial

from msgspec import structs

from ssev_dbt.context.prompts import Messages, PromptContext
from ssev_dbt.core.errors import ModelError
from ssev_dbt.core.parallel import in_background, parallel_map
from ssev_dbt.core.settings import Effort
from ssev_dbt.core.wording import words
from ssev_dbt.generate.candidate import Candidate
from ssev_dbt.generate.executor import Executor, execute_candidate
from ssev_dbt.generate.feedback import brings_new_finding, feedback, improves, short_feedback
from ssev_dbt.generate.follow_up import with_restatement
from ssev_dbt.generate.generators import (
    Generator,
    first_prompt,
    generator_prompt,
    gets_small_prompt,
)
from ssev_dbt.generate.model_caller import ModelCaller
from ssev_dbt.generate.tools import Toolbox, attempt_text
from ssev_dbt.llm.completion import Completion
from ssev_dbt.llm.reply import Reply, read_reply

MAX_REPAIRS = 3
MAX_ATTEMPTS_SHOWN = 4
MAX_OBSERVATIONS = 8
SHARED_WORDS = 2 / 3  # a translation keeps names and numbers, and a rewording keeps most words
IDLE_SECONDS = 0.8  # by then the requests have left, and the adapter has mostly loaded
CUT_OFF = "The reply was cut off at the output limit. Raise the model's `max_tokens` in ssev.yml."
NO_QUERY = "It asked to look at the data, and gave no query."

Draft = tuple[Generator, Candidate]


@dataclass(frozen=True)
class QueryWriter:
    caller: ModelCaller
    executor: Executor
    effort: Effort
    context: PromptContext
    toolbox: Toolbox
    _working: list[Candidate] = field(default_factory=list)  # drafts, in the order of arrival

    def write(
        self,
        generators: Sequence[Generator],
        *,
        earlier: Sequence[Candidate] = (),
        linked: PromptContext | None = None,
    ) -> list[Candidate]:
        """One refined candidate for each generator.

        They are shown the `earlier` candidates, with their results, and then get tools.
        `linked` replaces the context in the first prompt only.
        """
        progress = self.caller.log.progress
        what = "1 query" if len(generators) == 1 else f"{len(generators)} queries"
        progress.stage(f"Writing {what}{' again, from the linked tables' if linked else ''}")
        seen = [observation for each in earlier for observation in each.observations]
        context = with_observations(linked or self.context, seen)
        attempts = [attempt_text(self.executor, each) for each in self._distinct(earlier)]
        prompts = {g.name: first_prompt(context, g, attempts) for g in generators}

        def draft(generator: Generator) -> Candidate:
            candidate = self._ask(generator, prompts[generator.name], with_tools=bool(attempts))
            if self.effort != "single":
                self._show_if_first(candidate)
            return candidate

        drafts = in_background(lambda: parallel_map(draft, generators))
        if not wait([drafts], IDLE_SECONDS).done:
            progress.idle()
        return self.refine(generators, drafts.result(), earlier)

    def refine(
        self,
        generators: Sequence[Generator],
        drafts: Sequence[Candidate],
        earlier: Sequence[Candidate] = (),
    ) -> list[Candidate]:
        """Have the drafts repaired. A problem that several share is sent back once."""
        pairs = list(zip(generators, drafts, strict=True))
        if self.effort == "thorough" or self.context.is_own_sql:
            return parallel_map(lambda pair: self._refine(*pair), pairs)
        peers = [*earlier, *drafts]
        shown = {kind for each in self._distinct(earlier) for kind in _kinds(each)}
        done: dict[str, Candidate] = {}
        alike: list[list[Draft]] = []
        for generator, draft in pairs:
            if corrected := self._corrected_like(draft, peers):
                done[generator.name] = corrected
            elif not draft.look and _kinds(draft) and _kinds(draft) <= shown:
                done[generator.name] = draft  # its prompt held that problem already
            elif group := next((g for g in alike if self._same_problem(g[0][1], draft)), None):
                group.append((generator, draft))
            else:
                alike.append([(generator, draft)])
        for refined in parallel_map(self._refine_alike, alike):
            done |= {candidate.generator: candidate for candidate in refined}
        return [done[generator.name] for generator in generators]

    def _refine_alike(self, drafts: list[Draft]) -> list[Candidate]:
        """Ask the first generator. The others are asked only if they could say something new."""
        (asked, before), *others = drafts
        after = self._refine(asked, before)
        stands = after.works and self._same_problem(before, after)

        def follow(generator: Generator, draft: Candidate) -> Candidate:
            if stands:
                return draft
            if generator.model == asked.model and after.repairs:
                return replace(after, generator=generator.name).with_doubts_of(draft)
            return self._corrected_like(draft, [after]) or self._refine(generator, draft)

        return [after, *parallel_map(lambda pair: follow(*pair), others)]

    def _same_problem(self, a: Candidate, b: Candidate) -> bool:
        if not (a.works and b.works):
            is_failure = bool(a.error and b.error and (a.text or a.look) and (b.text or b.look))
            return is_failure and _on_one_line(a) == _on_one_line(b)
        has_problem = a.flawed or a.empty or a.look
        same_kind = a.flaws == b.flaws and (a.flawed or bool(a.look) == bool(b.look))
        return bool(has_problem and same_kind) and self.executor.agree(a, b, ordered=False)

    def _corrected_like(self, draft: Candidate, peers: Sequence[Candidate]) -> Candidate | None:
        """The draft with an error corrected, if that gives the result of a peer with no flaw."""
        sound = [peer for peer in peers if peer.works and not peer.flawed]
        for finding in draft.findings:
            if sound and finding.level == "error" and finding.corrected_sql:
                corrected = self.executor.run(finding.corrected_sql, draft.generator)
                if corrected.works and any(self.executor.agree(p, corrected, False) for p in sound):
                    corrected = replace(corrected, reply=draft.reply).with_doubts_of(draft)
                    corrected = self.executor.check(corrected, self.context.question)
                    if not corrected.flawed and improves(corrected, draft):
                        return corrected
        return None

    def _refine(self, generator: Generator, draft: Candidate) -> Candidate:
        """The generator's best candidate, or its latest failure if none worked."""
        best = latest = self._look(generator, draft)
        already_sent: set[str] = set()
        small = gets_small_prompt(generator, self.context)
        while latest.repairs < MAX_REPAIRS and latest.text:
            if small:
                problem = sent = short_feedback(latest, self.executor.catalog)
            else:
                problem = feedback(self.executor, latest, self.effort == "thorough")
                sent = _on_one_line(latest)
            # At temperature 0, the same prompt would get the same reply.
            if not problem or sent in already_sent:
                break
            already_sent.add(sent)
            before, latest = latest, self._repair(generator, latest, problem)
            if improves(latest, best):
                best = latest.with_doubts_of(best)
            if not latest.confirmed_errors and self._same_problem(before, latest):
                break  # it stands by its query
        return replace(best, repairs=latest.repairs)

    def _repair(self, generator: Generator, faulty: Candidate, problem: str) -> Candidate:
        self.caller.log.progress.stage("Repairing a query")
        # An error message is usually enough, so a failure gets tools only the second time.
        with_tools = generator.may_look and bool(faulty.works or faulty.repairs)
        messages = generator_prompt(
            "repair",
            self._with_tables_of(faulty),
            generator,
            sql=faulty.query.short_sql if faulty.query else faulty.text,
            problem=problem,
            may_keep=faulty.works and not faulty.confirmed_errors,
            has_tools=with_tools,
            framing=generator.framing.task if self.effort == "thorough" else "",
        )
        repaired = self._ask(generator, messages, with_tools, faulty)
        return replace(repaired, repairs=faulty.repairs + 1)

    def _look(self, generator: Generator, draft: Candidate) -> Candidate:
        """Give tools to a generator that asked for them. A flawed query gets them in its repair."""
        if not (draft.look and generator.may_look) or draft.flawed or self.context.is_own_sql:
            return draft
        attempt = attempt_text(self.executor, draft) if draft.text else ""
        messages = generator_prompt(
            "look", self.context, generator, attempt=attempt, look=draft.look
        )
        looked = self._ask(generator, messages, with_tools=True, draft=draft)
        is_worse = not looked.works or brings_new_finding(looked, draft)
        if not looked.reply or (draft.works and is_worse and not looked.declined):
            return replace(draft, observations=looked.observations, repairs=1)
        return replace(looked, repairs=1)

    def _ask(
        self,
        generator: Generator,
        messages: Messages,
        with_tools: bool,
        draft: Candidate | None = None,
    ) -> Candidate:
        complete = partial(self.caller.complete, generator.model)
        observations: list[str] = []
        try:
            if with_tools and generator.may_look:
                completion = self.toolbox.converse(complete, messages, observations.append)
            else:
                completion = complete(messages)
        except ModelError as error:
            return Candidate(generator.name, error=str(error))
        context = self.context
        candidate = candidate_from(
            self.executor, generator.name, completion, context.question, context, draft
        )
        trace = f"{completion.text}\n{candidate.error}".strip()
        self.caller.log.progress.trace(generator.name, trace)
        return replace(candidate, observations=tuple(observations))

    def _with_tables_of(self, candidate: Candidate) -> PromptContext:
        """The whole context, whose prefix is cached, and any other table that the query reads."""
        context = with_observations(self.context, candidate.observations)
        shown = {table.id for table in context.tables}
        others = [t for t in candidate.query.tables if t.id not in shown] if candidate.query else []
        return context.showing((*context.tables, *others)) if others else context

    def _distinct(self, candidates: Sequence[Candidate]) -> list[Candidate]:
        """One query for each result. How many gave it is left out, so as not to sway a model."""
        firsts: list[Candidate] = []
        for candidate in candidates:
            if candidate.works and not any(
                self.executor.agree(first, candidate, ordered=False) for first in firsts
            ):
                firsts.append(candidate)
        is_disputed = len(firsts) > 1 or any(first.flawed or first.empty for first in firsts)
        return firsts[:MAX_ATTEMPTS_SHOWN] if is_disputed else []

    def _show_if_first(self, draft: Candidate) -> None:
        if draft.result and not draft.confirmed_errors:
            self._working.append(draft)
            if self._working[0] is draft:
                self.caller.log.progress.provisional(draft.result)


def reachable(caller: ModelCaller, generators: Sequence[Generator]) -> list[Generator]:
    """The generators whose model has not failed during this command."""
    return [generator for generator in generators if generator.model not in caller.errors]


def with_observations(context: PromptContext, seen: Sequence[str]) -> PromptContext:
    observations = tuple(dict.fromkeys((*context.observations, *seen)))
    return replace(context, observations=observations[-MAX_OBSERVATIONS:])


def _kinds(candidate: Candidate) -> set[str]:
    """The kinds of problem that a working query has, counting an empty result as one."""
    flaws = {finding.kind for finding in candidate.findings if finding.repairable}
    return {*flaws} or ({"no_rows"} if candidate.empty else set())


def _on_one_line(candidate: Candidate) -> str:
    return " ".join((candidate.text or "").split()).rstrip("; ")


def _translation(reply: Reply, question: str, draft: Candidate | None) -> str:
    """A generator can't clear a finding by rewording the question, in a repair or in English."""
    if draft and draft.works:
        return draft.in_english
    typed = set(words(question))
    is_english = len(typed.intersection(words(reply.in_english))) > SHARED_WORDS * len(typed)
    return "" if is_english else reply.in_english or (draft.in_english if draft else "")


def candidate_from(
    executor: Executor,
    generator: str,
    completion: Completion,
    question: str,
    context: PromptContext,
    draft: Candidate | None = None,
) -> Candidate:
    """Read the SQL out of a model's reply, and run it. `draft` is the query that it replaces."""
    if completion.cut_off:
        return Candidate(generator, error=CUT_OFF)
    reply = with_restatement(read_reply(completion.text), context.question, context.is_follow_up)
    reply = structs.replace(reply, in_english=_translation(reply, context.question, draft))
    if reply.sql is not None:
        candidate = execute_candidate(executor, generator, reply.sql, question, reply)
    elif (reply.look or completion.tool_calls) and not reply.unanswerable:
        candidate = Candidate(generator, error=NO_QUERY)
    elif reply.prose.strip():
        candidate = Candidate(generator, declined=True)
    else:
        candidate = Candidate(generator, error="The reply was empty.")
    other, reading = None, reply.other_reading
    # If it gives the same result, it also lifts its generator's doubts.
    if (
        reading
        and candidate.works
        and (reading.is_plausible or reply.sure is False or reply.ambiguities)
    ):
        translation = Reply(in_english=reply.in_english)
        other = execute_candidate(executor, generator, reading.sql, question, translation)
        other = replace(other, reply=reply)
    return replace(candidate, reply=reply, ambiguities=reply.ambiguities, other_reading=other)
