"""Column names that plainly stand for personal data or secrets."""

import re
from functools import lru_cache

from ssev_dbt.context.words import split

_PERSONAL = re.compile(
    r"""\b(?:
      \w*e\ ?mails? | mail\ addr\w*
    | (?:tele|cell|mobile|home|work|contact)?phones?(?:number|num|no)?
    | (?:mobile|cell|fax|tel)\ (?:number|num|no|nr) | msisdn | (?:mobile|fax|tel)$
    | (?:credit|debit|payment|bank)\ ?card$ | (?:credit)?(?:card|cc)\ ?(?:number|num|no|nr)s?
    | ^card$ | card\ ?holder | ^pan$ | cvv | cvc | iban
    | (?:bank\ account|routing)(?:\ number|\ no|$)
    | account\ number | pass\ ?(?:word|phrase|code)s?(?:hash)? | passwd | pwd | ^pin(?:\ code)?$
    | secrets? | (?:api|private|access|secret|signing|encryption)\ ?key | credentials?
    | (?:access|auth|refresh|api|session)?token | jwt | otp
    | ssn | social\ (?:security|insurance) | passport | (?:tax|taxpayer|national)\ id
    | national\ insurance | (?:drivers?|driving)\ licen[cs]e
    | birth\ ?(?:date|day) | date\ ?of\ ?birth | dob | born\ (?:on|at)
    | (?:e\ ?mail|street|home|ip)?addr(?:ess)?(?:line)? | street | ^ip$ | (?:client|user|remote)\ ip
    | (?:first|last|middle|maiden|given|family|full|sur|fore)\ ?name | [fl]name
    | cognome | apellidos? | sobrenome | prenom | (?:vor|nach|familien)name | (?:voor|achter)naam
    | salary | salaries | salario | salaire | sueldo | stipendio | gehalt | wages?
    | (?:net|gross|base)\ pay
    | geburts(?:datum|tag) | geboortedatum | nacimiento | naissance | nascita | nascimento
    )\b""",
    re.VERBOSE,
)
# Here even a flag, a status or a date tells.
_TRAIT = re.compile(
    r"""\b(?:religio\w+ | konfession | ethnic\w* | sexual\w* | gender\ identity | pregnan\w+ | hiv
    | diagnos[ie]s | diagnose | diagnostico | medications? | disabilit\w+ | allergy | allergies
    | blood\ (?:type|group) | mental\ health | political | criminal | union\ member\w*
    )\b""",
    re.VERBOSE,
)
# Words that make the column a fact about such data, as in `has_phone` or `email_opt_in`.
_ABOUT_BEFORE = re.compile(
    r"(?:is|has|have|can|was|allows?|accepts?|wants?|num|n|nb|count|total|avg|sum|pct|days)\b"
    r"|number of\b"
)
_ABOUT_AFTER = re.compile(
    r"\b(?:id|sk|count|cnt|total|type|kind|status|state|flag|opt|optin|optout|consent|verified"
    r"|valid|confirmed|enabled|subscribed|sent|opened|opens|clicks|clicked|bounced|rate|at|date"
    r"|time|domain|provider|brand|model|carrier|length|usage|used|limit|price|cost|amount|source"
    r"|channel|campaign|template|preference|frequency|country|city|region|symbol|expiry|calls)\b"
)


def is_trait_name(name: str) -> bool:
    return bool(_TRAIT.search(_spaced(name)))


@lru_cache(maxsize=65_536)
def is_personal_name(name: str) -> bool:
    words = _spaced(name)
    if _ABOUT_BEFORE.match(words):
        return False
    return any(not _ABOUT_AFTER.search(words, hit.end()) for hit in _PERSONAL.finditer(words))


@lru_cache(maxsize=65_536)
def _spaced(name: str) -> str:
    return " ".join(word for word in split(name) if not word.isdecimal())
