"""What the name of a column, or of a table, says that it is about."""

import re
from collections.abc import Sequence
from functools import lru_cache
from typing import Literal

from ssev_dbt.context.words import split

Subject = Literal[
    "sensitive", "person", "free_text", "category", "place", "thing", "event", "label", "unknown"
]


class WordSet:
    """Matches plurals too. `*x` also matches the end of a compound, and `x*` its start."""

    def __init__(self, text: str) -> None:
        marked = text.split()
        self._whole = {"".join(split(word)) for word in marked}
        self._starts = tuple("".join(split(word)) for word in marked if word.endswith("*"))
        self._ends = tuple("".join(split(word)) for word in marked if word.startswith("*"))

    def __contains__(self, word: str) -> bool:
        forms = word, word.removesuffix("s"), word.removesuffix("es"), re.sub("ies$", "y", word)
        return any(
            form in self._whole or form.startswith(self._starts) or form.endswith(self._ends)
            for form in forms
        )

    def any_of(self, words: Sequence[str]) -> bool:
        return any(word in self for word in words)


# Often about a person's body, beliefs, money or whereabouts, though not always.
SENSITIVE = WordSet("""
    age alter edad eta idade leeftijd birth* born geburt* geboorte* nacimiento naissance nascita
    nascimento death died deceased marital marriage married spouse familienstand civil race racial
    caste tribe nationality citizenship ancestry immigration residency asylum refugee veteran faith
    belief denomination church creed affiliation vote voting politic* union orientation pronoun
    health medical clinical patient* paciente* paziente* disease illness condition symptom treatment
    therapy drug dose dosage prescription vaccin* lab blood surgery procedure injury mental smok*
    alcohol substance diet* bmi glucose cholesterol pulse systolic diastolic heart bp icd cpt ndc
    cancer tumor tumour allerg* infection disorder addiction fertility psychiatr* worship
    snomed sick* leave absence payroll payslip paycheck pay compensation comp bonus earning income
    pension debt worth fico garnish* welfare benefit offence offense crime criminal conviction
    arrest disciplinary termination performance appraisal gpa lat latitude lon lng longitude gps geo
    geohash coord* zip zipcode postcode postal plz cep home residence plate licence license vin imei
    imsi mac cookie fingerprint serial tracking initials signature security maiden bpm spo
    gesundheit* krank* salud sante salute saude gezondheid* zdrow* saglik halsa maladie enfermedad
    malattia doenca ziekte* chorob* hastalik *diagnos* behinderung* handicap discapacidad disabilita
    burgerlijke cywilny medeni civile matrimonial* conjugal* familiale glaube* wyznanie geloof credo
    raza etnia ethnie herkunft nationalit* nacionalidad* narodowosc uyruk partei partido parti
    partito partij sindica* syndica* gewerkschaft* lohn* einkommen ingreso renda reddito inkomen
    loon wynagrodzenie pensja maas dogum urodzenia wiek здоров* болезн* диагноз* религи* национальн*
    семейн* доход* зарплат* инвалид* возраст рождения *病名 *疾患 *宗教 *民族 *婚姻 婚姻* 健康*
    診断* 诊断* 障害* *年収 *給与 *工资 *종교 pacjen* hasta potila* pasien* pacient* пациент* *患者
    *환자 *受診 *診療 *就诊 consulta wizyt* consultation verzuim* abwesen* ausencia assenz*
    afastamento nieobecn* fravar franvaro sivilstand civilstand siviilisaaty kawin agama suku raca
    razza inmate prisoner 건강* 질병* 혼인*
""")
PERSON = WordSet("""
    person people persona personne pessoa individual human user *user username login handle nick
    nickname alias gamertag customer cust client cliente klant *kunde kunden member *mitglied
    subscriber buyer seller shopper guest visitor contact lead prospect employee emp staff worker hr
    personnel colleague mitarbeiter* empleado employe dipendente funcionario medewerker manager mgr
    supervisor boss owner assignee reporter author creator editor reviewer approver requester sender
    recipient payee payer beneficiary holder agent rep representative salesperson cashier clerk
    operator technician engineer driver rider courier passenger pilot host tenant landlord resident
    student pupil alumno teacher tutor instructor professor coach player athlete captain singer
    artist actor director doctor physician nurse practitioner applicant candidate hire donor
    volunteer voter borrower parent child guardian kin attendee participant respondent speaker
    usuario utilisateur utente benutzer gebruiker profile roster by who party insured claimant
    responsable responsavel *berater *leiter *bearbeiter eleve etudiant estudiante aluno studente
    schuler leerling pracownik klient* uzytkownik musteri calisan kullanici kund kunder asiakas
    pelanggan karyawan socio miembro membre vendedor vendeur venditore клиент* сотрудник*
    пользовател* менеджер* *顧客 *客户 *社員 *员工 *会員 *用户 *担当者 *고객 *직원 *회원
""")
FREE_TEXT = WordSet("""
    note comment remark message msg body text memo feedback bio about summary detail content
    transcript subject answer response query search instruction notiz kommentar bemerkung nota
    comentario commentaire observacion observacao opmerking payload raw url uri link path file
    filename referrer referer
""")
CATEGORY = WordSet("""
    *status state stage phase step *type *typ kind *category *kategorie class classification tier
    level plan segment channel medium source method mode priority severity role position job
    occupation profession department dept division function currency language lang locale timezone
    unit uom interval frequency period term cadence season quarter month day weekday genre format
    size color colour material style flavor flavour platform os browser device network gateway
    processor carrier action event outcome result resolution industry sector vertical gender sex
    rating version variant environment env flag direction funding cuisine species breed fuel scheme
    continent tag queue cohort wave band bucket group family collection discipline cause fault
    defect classe ramo forma
    modalidad situacao fase niveau nivel livello stufe klasse branche vertragsart tipo estado stato
    statut etat categoria categorie canal kanal moneda devise wahrung idioma langue sprache rol
    rolle abteilung departamento soort farbe couleur tarif zahlungsart статус тип категория *状态
    *类型 *类别 *分类 *等级 *渠道 *部门 *状態 *種類 *種別 *区分 *ステータス *カテゴリ *ランク
    *プラン *経路 *部署 subscription *상태 *유형 *등급 *분류 *구분 *채널 *부서 *방식 *수단 *요금제
    *方式 *方法 *级别 *套餐 *币种 *通貨 *分類 *業種 *行业 *タイプ *チャネル *優先度 *品类 sts stat
    cat catg ctg cls lvl chnl chan seg prio pri sev grp ccy curr src meth mthd disposition lob
    coverage peril incoterm art *zustand *gruppe *methode *prioritat *quelle *paket *stufe *klasse
    *sparte *zahlart *versandart *auftragsart *belegart *kanal *tarif *phase *segment einheit
    groesse grosse gamme formule forfait filiere moyen priorite secteur taille unite etape metodo
    medio modo modalidade modalita segmento prioridad prioridade priorita etapa clase grupo gruppo
    tipologia tamano tamanho taglia talla colore rubro setor settore piano plano tarifa tariffa
    moeda valuta unidad unidade esito resultado canale reparto turno *soort *wijze *kanaal *groep
    *categorie afdeling abonnement prioriteit kleur maat rodzaj kategoria stan metoda sposob poziom
    pakiet waluta priorytet dzial kolor rozmiar durum durumu tur turu tip tipi *kategori kategorisi
    kanali yontem yontemi seviye paketi birim birimi renk *niva *satt *metod *metode avdelning
    avdeling *tila *tyyppi *luokka *tapa *kanava stav druh zpusob uroven allapot statusz tipus stare
    jenis tipe tingkat loai programme pln вид способ канал тариф уровень приоритет отдел валюта
    состояние сегмент этап класс стан категорія κατασταση τυπος κατηγορια حالة الحالة نوع النوع فئة
    الفئة סטטוס סוג קטגוריה
""")
PLACE = WordSet("""
    country nation city town region province county district territory area zone market prefecture
    canton municipality borough capital location site destination origin airport station port lake
    river mountain island pais pays land paese kraj ciudad cidade ville stadt citta stad ort miasto
    provincia regiao bundesland standort страна город регион 国家 国 城市 都市 省份 都道府県 국가
    도시 ctry cntry rgn loc depot hub terminal comune comuna commune municipio regione zona
    departement gemeinde landkreis gemeente provincie woonplaats plaats wojewodztwo ulke sehir il
    ilce bolge kommun kommune maa kaupunki zeme mesto kraje orszag varos tara oras negara kota
    provinsi область країна місто χωρα πολη الدولة المدينة البلد מדינה עיר *地域 *地区 *区域 *エリア
    *지역
""")
THING = WordSet("""
    product prod item sku article good merchandise catalog catalogue inventory supply part
    ingredient menu dish recipe service package feature addon offer promotion promo coupon campaign
    brand make maker manufacturer model company supplier vendor organization org store shop branch
    warehouse office facility building hotel restaurant venue stadium museum airline aircraft flight
    route car machine equipment sensor app application project course program book film movie album
    song track show series episode game team club league journal conference clinic hospital campus
    map furniture tool toy wine drink food appliance asset plant ticker fund price metric template
    page producto produto produit *produkt prodotto *artikel articulo marca marque marke tienda loja
    magasin filiale товар продукт 商品 产品 製品 상품 prd itm whse mfr mfg articolo marchio merk
    hersteller lieferant lager werk proveedor fournisseur fornitore fornecedor leverancier sucursal
    agence etablissement almacen entrepot magazzino negozio winkel filial sklep magazyn towar marka
    urun magaza sube vara tuote vyrobek termek produs produk barang modelo modele modello modell
    бренд магазин склад филиал модель услуга *品名 *店舗 *门店 *倉庫 *仓库 *品牌 *ブランド *제품
    *매장
""")
EVENT = WordSet("""
    order sale purchase payment invoice charge refund transaction shipment delivery return line
    booking session visit click revenue expense budget forecast stock reading measurement ledger
    calendar daily weekly monthly pedido commande bestellung ordine venta vente policy ticket ordini
    bestellungen auftrag auftrage rechnung rechnungen lieferung factura facture fatura fattura envio
    livraison entrega bestelling factuur zamowien* siparis* заказ* продаж* 注文* 受注* 売上* 订单*
    주문*
""")
# These say how the thing is written down, and not what it is.
LABEL = WordSet("""
    name nm title label code cd abbr abbrev abbreviation symbol slug short long display iso alpha
    desc description key id identifier en nombre nome nom naam bezeichnung libelle titel titre
    titulo codigo codice de del do da название 名 名称 nazwa adi namn navn nimi nazev nama kod kode
    kodu cod наименование код
""")
MEASURE = WordSet("""
    count cnt num n qty quantity total subtotal sum avg amount amt price cost fee tax discount
    revenue sales profit margin mrr arr spend cents usd eur gbp percent pct ratio share rank year
    month week day quarter hour minute second duration number population capacity stock orders items
    seats stars goals wins impressions clicks views downloads latency ms km kwh litres liters
    units version precio prix preis prezzo preco cantidad quantite menge betrag importe montant
""")
DATE_WORDS = WordSet("""
    at ts timestamp time created updated modified deleted loaded synced inserted signup signed
    registered joined first last latest start started end ended due valid effective period day week
    month quarter year order ordered sold paid shipped delivered opened closed placed issued posted
    published released release launch event invoice transaction payment renewal trial cohort
    begin expiry expiration expires appointed booked cancelled canceled completed approved received
    responded resolved returned scheduled submitted settled hire hired
""")
# Romance languages put the noun first, as in `tipo_cliente`.
_LEADING = WordSet("""
    forma tipo estado stato statut etat categoria categorie pais pays ciudad ville nivel niveau
    livello segmento canal canale metodo rodzaj typ kategoria jenis тип статус категория вид
""")
# Sensitive in a person, and everyday in `campaign_performance` or `item_condition`.
_OF_ANYTHING = WordSet("performance health security condition age")
# Sensitive in `pay_band` or `security_answer`, and everyday in `pay_method` or `security_type`.
_OF_A_PROCESS, _PROCESS_FACT = (
    WordSet("pay tracking security"),
    WordSet("method status frequency type"),
)
# The last words of flags that are about an account, and not about whoever holds it.
ACCOUNT_FLAG = WordSet("""
    active enabled verified subscribed newsletter renew renewal deleted archived test trial
""")
COUNT = WordSet("count cnt n orders")
_KEY = WordSet("id identifier key sk fk pk uuid guid no nr num number ref")
_TABLE_FILLER = WordSet(
    "dim fct fact stg int raw src base tbl t d f v list data info master lookup ref all history"
    " snapshot tmp enriched detail"
)
_UNSPACED = re.compile("[\u3040-\u9fff]+")
_UNSPACED_FILLER = re.compile("(?:名称|名|マスター?|テーブル|表)$")  # "name", "master", "table"


def words_of(name: str) -> list[str]:
    """With no digits. Chinese and Japanese have no spaces, so a whole run counts as a word."""
    spaced = [word for word in split(_UNSPACED.sub(" ", name)) if not word.isdecimal()]
    runs = [_UNSPACED_FILLER.sub("", run) or run for run in _UNSPACED.findall(name)]
    return spaced + runs


def is_key(name: str) -> bool:
    return _KEY.any_of(words_of(name)[-1:])


@lru_cache(maxsize=65_536)
def column_subject(name: str) -> Subject:
    words = words_of(name)
    nouns = [word for word in words if word not in LABEL]
    # Alone, a party may be a political one. In `party_role_code` it is a party to a contract.
    if _is_sensitive(words) or (nouns[-1:] == ["party"] and not is_key(name)):
        return "sensitive"
    if not nouns:
        return "label" if words else "unknown"
    if nouns[0] in _LEADING:
        return _subject(nouns[0])
    if "of" in nouns[1:] and _subject(nouns[nouns.index("of", 1) - 1]) == "category":
        return "category"  # as in `cause_of_loss`
    # Many other languages do too, and so may any name whose last word we don't know.
    first, last = _subject(nouns[0]), _subject(nouns[-1])
    return first if first == "category" and last in ("unknown", "event") else last


@lru_cache(maxsize=16_384)
def table_subject(name: str) -> Subject:
    words = [word for word in words_of(name.rpartition("__")[2]) if word not in _TABLE_FILLER]
    if _is_sensitive(words):
        return "sensitive"
    if PERSON.any_of([word for word in words if word != "by"]):
        return "person"
    return _subject(words[-1]) if words else "unknown"


def _is_sensitive(words: list[str]) -> bool:
    if THING.any_of(words) and not PERSON.any_of(words):
        words = [word for word in words if word not in _OF_ANYTHING]
    if _PROCESS_FACT.any_of(words[-1:]):
        words = [word for word in words if word not in _OF_A_PROCESS]
    return SENSITIVE.any_of(words)


def _subject(noun: str) -> Subject:
    kinds: dict[Subject, WordSet] = {
        "person": PERSON,
        "free_text": FREE_TEXT,
        "place": PLACE,
        "category": CATEGORY,
        "thing": THING,
        "event": EVENT,
    }
    # Engines fold `ProductName` to `productname`.
    forms = noun, re.sub(r"(?<=\w{3})(?:name|code|title)$", "", noun)
    found = (subject for form in forms for subject, words in kinds.items() if form in words)
    return next(found, "unknown")
