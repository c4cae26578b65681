"""What a value reads as: a person's name, a sensitive trait, a place or everyday words."""

import gzip
import re
from collections.abc import Sequence
from functools import cache
from pathlib import Path

from ssev_dbt.context.words import fold

# Values of everyday categories. Some are names too, and here the category wins.
_CATEGORIES = """
active inactive enabled disabled pending open closed new paid unpaid placed shipped delivered
returned refunded cancelled canceled completed complete failed succeeded success error draft void
approved rejected declined expired trial trialing churned archived deleted processing scheduled won
lost late early due overdue done todo blocked resolved yes no true false none null na unknown other
low medium high urgent critical normal minor major small large free basic standard plus pro premium
starter team business enterprise growth scale lite max ultra bronze silver gold platinum diamond
monthly annual yearly weekly daily quarterly web mobile desktop tablet ios android chrome safari
firefox edge windows linux macos email sms phone chat online offline retail wholesale direct organic
referral social search affiliate partner card cash credit debit transfer wire check cheque voucher
coupon gift paypal visa mastercard amex stripe ach sepa google facebook instagram tiktok linkedin
apple amazon admin owner member viewer editor guest user manager staff agent analyst engineer intern
senior junior lead sales marketing finance engineering support operations legal north south east
west central emea apac latam amer europe asia africa oceania america americas red green blue yellow
orange purple pink grey gray spring summer autumn fall winter monday tuesday wednesday thursday
friday saturday sunday january february march april may june july august september october november
december electronics clothing apparel furniture grocery groceries toys beverage beverages snacks
accessories footwear hardware software tea coffee jam express economy male female smb saas api mon
tue wed thu fri sat sun merged submitted denied confirmed verified unverified suspended paused
queued running stopped billing technical security onboarding webinar pickup invoice refund
subscription signup login logout checkout cart purchase click view download upgrade downgrade
renewal inbound outbound internal external domestic international marketplace app store
"""
# The same in other languages: states, tiers, periods, channels and ways to pay or deliver.
_FOREIGN_CATEGORIES = """
aktiv inaktiv offen geschlossen neu bezahlt storniert versandt versendet geliefert erledigt
abgeschlossen abgelehnt genehmigt ausstehend gekundigt gesperrt entwurf bearbeitung in niedrig
mittel hoch basis silber platin monatlich jahrlich bar karte rechnung lastschrift uberweisung
filiale privat gewerbe vollzeit teilzeit ja nein sonstige
actif inactif ouvert ferme nouveau paye annule expedie livre termine refuse valide attente cours en
resilie brouillon rembourse faible moyen haute argent or platine essentiel mensuel annuel
trimestriel especes carte virement prelevement magasin particulier professionnel oui non autre
activo activa inactivo inactiva abierto cerrado nuevo pagado pagada cancelado cancelada enviado
entregado completado rechazado aprobado pendiente suspendido borrador devuelto proceso baja media
alta basico estandar bronce plata oro platino mensual anual trimestral semestral efectivo tarjeta
transferencia tienda mayorista minorista empresa si otro
ativo ativa inativo inativa aberto fechado novo pago entregue concluido recusado aprovado pendente
faturado baixa padrao prata ouro mensal dinheiro cartao boleto pix loja sim nao outro
attivo inattivo aperto chiuso nuovo pagato annullato spedito consegnato completato rifiutato
approvato sospeso attesa bozza bassa argento mensile annuale contanti carta bonifico negozio altro
actief inactief gesloten nieuw betaald geannuleerd verzonden geleverd bezorgd afgerond afgewezen
goedgekeurd opgezegd laag hoog brons zilver goud maandelijks jaarlijks contant incasso ideal winkel
aktywny aktywna nieaktywny nowy nowe otwarte zamkniete oplacone anulowane wyslane dostarczone
zakonczone odrzucone oczekuje niski sredni wysoki srebrny zloty gotowka karta przelew blik sklep
aktif pasif acik kapali yeni odendi iptal edildi teslim kargoda tamamlandi beklemede onaylandi
reddedildi dusuk orta yuksek temel standart gumus altin aylik yillik nakit kart havale magaza
oppen stangd ny betald betalt avbruten skickad levererad levert avslutad pausad guld kort faktura
avoin suljettu uusi maksettu peruttu toimitettu aktiivinen valmis kulta hopea
baru lunas batal dibatalkan dikirim selesai menunggu diproses nonaktif tunai emas perak
активен активный неактивен новый открыт закрыт оплачен отменен отправлен доставлен выполнен завершен
отклонен одобрен ожидает низкий средний высокий базовый стандарт премиум наличные карта перевод
有効 無効 新規 完了 保留 キャンセル 処理中 発送済 解約 一般 ゴールド シルバー ブロンズ プラチナ 現金
店舗 アプリ ウェブ 有效 无效 正常 已完成 已取消 已发货 已支付 待付款 待发货 处理中 普通 金卡 银卡
现金 微信 支付宝 线上 线下 高 中 低 활성 비활성 신규 완료 취소 대기 배송중 배송완료 일반 골드 실버
نشط جديد مكتمل ملغي مدفوع معلق ذهبي فضي نقدي
"""
# The commoner ISO codes of countries and currencies.
_ISO_CODES = """
AE AR AT AU BE BG BR CA CH CL CN CO CZ DE DK EE EG ES FI FR GB GR HK HR HU ID IE IL IN IT JP KE KR
LT LU LV MA MX MY NG NL NO NZ PE PH PK PL PT RO RS RU SA SE SG SI SK TH TR TW UA UK US VN ZA ARE ARG
AUS AUT BEL BRA CAN CHE CHN DEU DNK ESP FIN FRA GBR IDN IND IRL ITA JPN KOR MEX NLD NOR NZL POL PRT
SGP SWE TUR USA ZAF AED AUD BRL CAD CHF CNY CZK DKK EUR GBP HKD HUF IDR INR JPY KRW MXN NOK NZD PLN
RUB SAR SEK SGD TRY USD ZAR
"""
_TRAITS = """
christian|christianity|catholic|protestant|orthodox|baptist|methodist|lutheran|anglican|mormon
|evangeli\\w+|muslim|islam\\w*|sunni|shia|jewish|judaism|hindu\\w*|buddhis\\w+|sikh\\w*|atheis\\w+
|agnostic|katholi\\w+|catoli\\w+|cattolic\\w|catholique|musulman\\w*|judi[oa]|juif|judisch
|gay|lesbian|bisexual|heterosexual|homosexual|asexual|pansexual|queer|transgender|cisgender
|trans (?:wo)?man|hispanic|latin[oax]|caucasian|african american|native american|pacific islander
|black (?:african|caribbean|british)|white british|mixed race|indigenous|roma
|democrat\\w*|republican|libertarian|labour|tory|socialist|communist|liberal
|married|divorced|widowed|verheiratet|geschieden|casad[oa]|divorciad[oa]|divorcee?|celibataire
|pregnan\\w+|trimester|postpartum|maternity|schwanger|embarazada|enceinte|miscarriage|ivf
|diabet\\w+|asthma|cancer|tumou?r|hiv|aids|hepatitis|hypertension|depress\\w+|anxiety|bipolar
|schizo\\w+|adhd|autis\\w+|ptsd|epilep\\w+|dementia|arthritis|migraine|obes\\w+|covid|copd|influenza
|pneumonia|\\w+(?:itis|osis|emia|ectomy|therapy)|disorder|syndrome|disease|oncology|psychiatr\\w+
|allerg\\w+|smoker|wheelchair|blind|deaf|impair\\w+|disability|dyslexia|insulin|metformin|sertraline
|\\w+(?:statin|pril|sartan|cillin|azepam|oxetine|prazole|olol)|halal|kosher|sick|rehab|addiction
|felony|misdemeanor|convicted|parole|probation|dui|theft|assault|bankrupt\\w*|asylum|refugee
|dyslex\\w+|dislex\\w+|tdah|adhs|asthme|asma|astma|cancro|krebs|kanker|depres\\w+|hipertens\\w+
|ipertens\\w+|\\w*diabet\\w*|ansied\\w+|ansia|anxiete
|alerg\\w+|gravid\\w+|incinta|zwanger|fumador\\w*|fumeur|raucher|nichtraucher|ledig|verwitwet
|solter[oa]|solteir[oa]|viud[oa]|viuv[oa]|veuf|veuve|pacse\\w*|celibe|nubile|coniugat[oa]|gehuwd
|ongehuwd|gescheiden|zonaty|zamezna|rozwiedzion\\w|evli|bekar|muslim\\w+|moslim|protestan\\w+
|chretien\\w*|cristian[oa]s|christlich|ate[oa]|athee|homosex\\w+|heterosex\\w+|bisex\\w+
|женат|замужем|холост|разведен\\w*|православ\\w+|мусульман\\w*|ислам|диабет\\w*|астма|беремен\\w+
|既婚|未婚|已婚|離婚|离异|기혼|미혼|\\w*(?:糖尿|高血|妊娠|うつ|抑郁|仏教|佛教|基督|불교|기독교|당뇨|고혈압)\\w*
|onkolog\\w+|oncolog\\w+|онколог\\w+|психиатр\\w+|psiquiatr\\w+|精神科|産科|ziekte|krank\\w*
|baja medica|sposat[oa]|vedov[oa]|zwangerschap|schwangerschaft|embarazo|grossesse|overdose
|undocumented|green card|permanent resident|h 1b|citizen|unemployed|homeless
"""
# Compiled on first use: a command that finds its values in the cache judges none.
_TRAIT = rf"\b(?:{_TRAITS.replace(chr(10), '')})\b"
# A blood group, or a diagnosis in ICD-10.
_MEDICAL_CODE = re.compile(r"(?i:(?:A|B|AB|O|0) ?(?:[+−-]|pos|neg)\w*)|[A-TV-Z]\d\d\.\d{1,3}")
_HONORIFIC = re.compile(r"(?:mrs?|ms|miss|dr|prof|herr|frau|mme|sra?) \w")
_PARTICLES = frozenset(("de", "da", "do", "dos", "del", "di", "la", "le", "van", "von", "der"))
_UNSPACED_NAME = "[\u3040-\u9fff\uac00-\ud7af]{2,6}"
_CATEGORY_WORDS = frozenset(_CATEGORIES.split())
_ANY_CATEGORY_WORDS = _CATEGORY_WORDS | frozenset(fold(_FOREIGN_CATEGORIES).split())
_ENDINGS = (("s", ""), ("es", ""), ("ed", ""), ("ed", "e"), ("ing", ""), ("ing", "e"), ("ies", "y"))


def is_trait(value: str) -> bool:
    return bool(_MEDICAL_CODE.fullmatch(value.strip()) or re.search(_TRAIT, fold(value)))


def is_place(value: str) -> bool:
    return fold(value) in _word_list("places")


def is_category(value: str) -> bool:
    return _CATEGORY_WORDS.issuperset(fold(value).split())


def is_category_in_any_language(value: str) -> bool:
    """Weaker than `is_category`, since some of the words are names elsewhere."""
    words = fold(value).split()
    return bool(words) and _ANY_CATEGORY_WORDS.issuperset(words)


def are_iso_codes(values: Sequence[str]) -> bool:
    """One or two might be someone's initials."""
    return len(values) > 2 and set(values) <= set(_ISO_CODES.split())


def is_everyday(word: str) -> bool:
    """`word` is folded."""
    stems = (word.removesuffix(end) + other for end, other in _ENDINGS if word.endswith(end))
    return word in _CATEGORY_WORDS or not _word_list("everyday_words").isdisjoint((word, *stems))


def is_name(value: str) -> bool:
    """Whether it may be a given name or a family name, alone or with others."""
    words = [word for word in fold(value).split() if word.isalpha()]
    if not words or is_category(value) or (value.isupper() and len(value) <= 3):
        return False
    return is_full_name(value) or all(map(_is_name_word, words))


def is_only_names(value: str) -> bool:
    """A full name with no other word, unlike a product that is named after someone."""
    words = [word for word in fold(value).split() if len(word) > 1 and word not in _PARTICLES]
    return is_full_name(value) and (len(words) < 2 or all(map(_is_name_word, words)))


def is_full_name(value: str) -> bool:
    key = fold(value)
    if _HONORIFIC.match(key):
        return True
    if is_category(value) or is_place(value):
        return False
    given, family = _word_list("given_names"), _word_list("family_names")
    if re.fullmatch(_UNSPACED_NAME, key):
        cuts = ((key[:n], key[n:]) for n in (1, 2, 3))
        return any(a in family and (b in given or len(key) == 3 == len(b) + 1) for a, b in cuts)
    words = [word for word in key.split() if word not in _PARTICLES]
    if not 2 <= len(words) <= 4 or not all(map(str.isalpha, words)):
        return False
    # One word that is only a name, and no other that is only an everyday word.
    names = [word for word in words if _is_name_word(word)]
    others = [word for word in words if word not in names and len(word) > 1]
    has_distinct_name = any(not is_everyday(word) for word in names)
    if words[0] in given and words[-1] in family:
        return has_distinct_name or _CATEGORY_WORDS.isdisjoint(words)
    return has_distinct_name and not any(map(is_everyday, others))


def is_unspaced(value: str) -> bool:
    """Whether it is a short Chinese, Japanese or Korean word, as a name is."""
    return bool(re.fullmatch(_UNSPACED_NAME, fold(value)))


def is_login(value: str) -> bool:
    """Whether it may be made from a name, as `jsmith` and `annak` are."""
    word = fold(value).replace(" ", "")
    if is_everyday(word):
        return False
    given, family = _word_list("given_names"), _word_list("family_names")
    cuts = ((word[:n], word[n:]) for n in range(1, len(word)))
    return any(
        (len(a) == 1 or (len(a) > 2 and a in given))
        and ((len(b) > 3 and b in family) or (len(b) == 1 and len(a) > 3))
        for a, b in cuts
    )


def _is_name_word(word: str) -> bool:
    return word in _word_list("given_names") or word in _word_list("family_names")


@cache
def _word_list(name: str) -> frozenset[str]:
    path = Path(__file__).with_name("word_lists") / f"{name}.txt.gz"
    return frozenset(gzip.decompress(path.read_bytes()).decode().splitlines())
