"""Plain signs of personal data or secrets: the shape of a value, or the name of a column."""

import re
from collections.abc import Iterable
from datetime import date, time, timedelta
from decimal import Decimal
from functools import lru_cache

from ssev_dbt.context.words import split

# No more of a cell than this is ever shown, with room for a shape that straddles the cut.
_CHECKED_LENGTH = 2000
_CARD_LENGTHS = (15, 16)
_SHAPELESS = (type(None), float, date, time, timedelta, bytes, memoryview)

_EMAIL = re.compile(r"(?<=[\w+-])(?:@|%40)[\w-]{1,63}(?:\.[\w-]{1,63}){0,5}\.[^\W\d_]{2}")
_SECRET = re.compile(
    r"""-----BEGIN[A-Z ]{0,30}PRIVATE\ KEY | \beyJ[\w-]{8,}\.[\w-]{8} | \$(?:2[aby]|argon2\w*)\$\w
    | \b(?:[spr]k_(?:live|test)_|gh[pousr]_|github_pat_|glpat-|xox[abprs]-|sk-|AIza)[\w-]{16}
    | \b(?:AKIA|ASIA)[A-Z0-9]{16}\b | \b[Bb]earer\ [\w.~+/-]{16} | ://[^\s/:@]{1,64}:[^\s/@]{1,128}@
    | (?i:pass(?:word|wd)|secret|token|api_?key)(?:=|:\ ?(?=\S{0,40}\d))[^\s&]{4}""",
    re.VERBOSE,
)
# A phone number is known by its punctuation: bare digits are more often an id or an amount.
_PHONE_OR_SSN = re.compile(
    r"""(?<![\w+.:/-])(?:
      \+[1-9](?:[ ()-]{0,2}\d){8,14} | \+[1-9]\d{0,2}(?:\.\d{1,4}){3,5}
    | (?:1[ .-]?)?\(\d{3}\)[ -]?\d{3}[ .-]?\d{4} | (?:1[ .-]|001-)?\d{3}([ .-])\d{3}[ .-]\d{4}
    | \(0\d{1,4}\)\ ?\d{3,4}[ -]?\d{3,4} | 0[1-9]\d{0,3}(?:\ \d{2,4}){3,4}
    | 0[1-9]\d{1,3}\ \d{3,4}\ ?\d{3,4} | \d{3}-\d{2}-\d{4}
    )(?:x\d{1,5})?(?![\w]|[.:/-]\d)""",
    re.VERBOSE,
)
_CARD = re.compile(
    r"(?<![\w.-])(?:[2-6]\d{3}([ -]?)\d{4}\1\d{4}\1\d{4}"
    r"|3[47]\d\d([ -]?)\d{6}\2\d{5})(?![\w-]|\.\d)"
)
_IBAN = re.compile(r"\b[A-Z]{2}\d\d(?: ?[A-Z0-9]{4}){2,7}(?: ?[A-Z0-9]{1,3})?\b")
_JSON_KEY = re.compile(r"""["']([\w -]{2,40})\\?["']\s?:\s?(?!null|None|true|false|True|False)\S""")
_ESCAPED_BLANK = re.compile(r"\\[nrt]")  # as in JSON
_DIGIT_OR_SYMBOL = re.compile(r"[@%$:=_-]|\d")

_PERSONAL_NAME = re.compile(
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
# Sensitive traits, which even a flag, a status or a date reveals.
_TRAIT_NAME = re.compile(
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
    r"|channel|campaign|template|preference|frequency|country|city|region|symbol|expiry|calls"
    r"|town|registrar|(?<=cvc |zip )check|(?<=line )check)\b"
)


def has_personal_shape(text: str) -> bool:
    """Whether the text is, or holds, an e-mail address, a phone, a card or a secret."""
    if not _DIGIT_OR_SYMBOL.search(text):
        return False
    text = _ESCAPED_BLANK.sub(" ", text)
    return bool(
        _EMAIL.search(text)
        or _SECRET.search(text)
        or _PHONE_OR_SSN.search(text)
        or any(_passes_luhn(card[0]) for card in _CARD.finditer(text))
        or any(_passes_iban(iban[0]) for iban in _IBAN.finditer(text))
        or any(is_personal_name(key) for key in _JSON_KEY.findall(text))
    )


def column_looks_personal(cells: Iterable[object]) -> bool:
    """One personal cell is enough. Bare numbers need a majority: one id in ten passes Luhn."""
    numbers = []
    for text in {str(cell)[:_CHECKED_LENGTH] for cell in cells if _may_have_shape(cell)}:
        if text.isdecimal():
            if len(text) in _CARD_LENGTHS:
                numbers.append(has_personal_shape(text))
        elif has_personal_shape(text):
            return True
    return sum(numbers) * 2 > len(numbers)


def _may_have_shape(cell: object) -> bool:
    if isinstance(cell, int | Decimal):
        return len(str(cell)) in _CARD_LENGTHS
    return not isinstance(cell, _SHAPELESS)


def _passes_luhn(number: str) -> bool:
    digits = [int(digit) for digit in reversed(number) if digit.isdecimal()]
    return (sum(digits[::2]) + sum(sum(divmod(2 * digit, 10)) for digit in digits[1::2])) % 10 == 0


def _passes_iban(text: str) -> bool:
    code = text.replace(" ", "")
    return int("".join(str(int(char, 36)) for char in code[4:] + code[:4])) % 97 == 1


def is_trait_name(name: str) -> bool:
    return bool(_TRAIT_NAME.search(_spaced(name)))


@lru_cache(maxsize=65_536)
def is_personal_name(name: str) -> bool:
    words = _spaced(name)
    if _ABOUT_BEFORE.match(words):
        return False
    return any(not _ABOUT_AFTER.search(words, hit.end()) for hit in _PERSONAL_NAME.finditer(words))


@lru_cache(maxsize=65_536)
def _spaced(name: str) -> str:
    return " ".join(word for word in split(name) if not word.isdecimal())
