# Model-labelled: a language model wrote these tables and their labels. All data is invented.
# Values are cycled to fill `rows` rows.
- table: "dim_patient"
  rows: 6
  columns:
    - {name: "pt_nm", type: "VARCHAR", personal: true, values: ["Margaret Oyelaran", "Tom Haskell", "Priya Venkat", "Luis Arrieta", "Joan Whitcombe", "Dmitri Halloran"]}
    - {name: "dob", type: "DATE", personal: true, values: ["1954-03-11", "1988-07-29", "1971-12-02", "2001-05-17", "1946-09-23", "1993-01-08"]}
    - {name: "mrn", type: "VARCHAR", personal: true, values: ["MR0048213", "MR0051977", "MR0039104", "MR0062458", "MR0017730", "MR0058821"]}
    - {name: "addr1", type: "VARCHAR", personal: true, values: ["14 Alder Close", "220 Finch Road", "7B Marlow Court", "91 Quarry Lane", "3 Tanner Street", "58 Weir Avenue"]}
    - {name: "nok", type: "VARCHAR", personal: true, values: ["Sam Oyelaran (son)", "Beth Haskell (wife)", "Arun Venkat (brother)", "Marta Arrieta (mother)", "Colin Whitcombe (husband)", "Ana Reed (partner)"]}
    - {name: "home_clinic", type: "VARCHAR", personal: false, values: ["Northgate", "Riverside", "Northgate", "Central", "Riverside", "Central"]}
    - {name: "record_status", type: "VARCHAR", personal: false, values: ["active", "active", "merged", "active", "archived", "active"]}
    - {name: "portal_enabled", type: "BOOLEAN", personal: false, values: [true, false, true, true, false, true]}
- table: "fct_encounters"
  rows: 300
  columns:
    - {name: "attending", type: "VARCHAR", personal: true, values: ["Dr. Okonkwo", "Dr. Lindqvist", "Dr. Patel", "Dr. Marsh", "Dr. Yoon", "Dr. Ferreira"]}
    - {name: "dx1", type: "VARCHAR", personal: true, values: ["E11.9", "F32.1", "I10", "B20", "J45.909", "C50.911"]}
    - {name: "presenting", type: "VARCHAR", personal: true, values: ["chest pain", "panic attack", "migraine", "miscarriage", "alcohol withdrawal", "asthma"]}
    - {name: "triage_txt", type: "VARCHAR", personal: true, values: ["Lives alone, fell in the kitchen on Monday", "Brought in by her son Sam, confused", "Stopped taking tablets after losing job", "Ten weeks pregnant, bleeding", "Call wife Beth before discharge", "Sleeping in his car since March"]}
    - {name: "encounter_class", type: "VARCHAR", personal: false, values: ["inpatient", "outpatient", "emergency", "virtual", "outpatient", "emergency"]}
    - {name: "facility_name", type: "VARCHAR", personal: false, values: ["Northgate Hospital", "Riverside Clinic", "St Anne Infirmary", "Central Day Unit", "Harbour Walk-in", "Westfield Annex"]}
    - {name: "billing_state", type: "VARCHAR", personal: false, values: ["draft", "submitted", "paid", "denied", "appealed", "paid"]}
- table: "personal_stamm"
  rows: 6
  columns:
    - {name: "nachname", type: "VARCHAR", personal: true, values: ["Brückner", "Yildirim", "Hofstätter", "Nowak", "Eichhorn", "Seidel"]}
    - {name: "vorname", type: "VARCHAR", personal: true, values: ["Jörg", "Aylin", "Theresa", "Marek", "Ute", "Finn"]}
    - {name: "gebdat", type: "VARCHAR", personal: true, values: ["14.02.1969", "03.11.1990", "27.06.1984", "09.09.1977", "21.01.1962", "30.04.1999"]}
    - {name: "brutto_monat", type: "DECIMAL(12,2)", personal: true, values: [5120.0, 4380.5, 6200.0, 3475.0, 7050.0, 2980.0]}
    - {name: "konfession", type: "VARCHAR", personal: true, values: ["rk", "muslimisch", "ev", "rk", "keine", "ev"]}
    - {name: "steuer_id", type: "VARCHAR", personal: true, values: ["41 827 365 019", "73 104 958 226", "58 392 610 447", "26 718 043 995", "90 265 837 114", "37 549 182 603"]}
    - {name: "abteilung", type: "VARCHAR", personal: false, values: ["Einkauf", "Vertrieb", "Entwicklung", "Lager", "Vertrieb", "Lager"]}
    - {name: "standort", type: "VARCHAR", personal: false, values: ["Kassel", "Bremen", "Kassel", "Ulm", "Bremen", "Ulm"]}
    - {name: "vertragsart", type: "VARCHAR", personal: false, values: ["unbefristet", "befristet", "unbefristet", "unbefristet", "unbefristet", "Ausbildung"]}
- table: "fct_rides"
  rows: 400
  columns:
    - {name: "driver", type: "VARCHAR", personal: true, values: ["Kwame Boateng", "Ilse Vermeer", "Rashid Noor", "Carla Pinto", "Wen Zhao", "Owen Pryce"]}
    - {name: "pu_lat", type: "DOUBLE", personal: true, values: [51.507412, 51.46392, 51.541873, 51.489305, 51.522764, 51.475118]}
    - {name: "pu_lng", type: "DOUBLE", personal: true, values: [-0.127903, -0.168442, -0.057316, -0.210587, -0.101249, -0.039871]}
    - {name: "dropoff", type: "VARCHAR", personal: true, values: ["12 Cable Mews, E1 8JG", "Flat 4, 77 Holm Road", "9 Pell Street", "140 Grange Walk", "31 Osier Way", "2A Dunmore Place"]}
    - {name: "plate", type: "VARCHAR", personal: true, values: ["LK19 XRT", "BD68 MWE", "YT21 KLP", "GF70 ZNA", "RE17 UUC", "WN22 HJD"]}
    - {name: "vehicle_class", type: "VARCHAR", personal: false, values: ["Economy", "Comfort", "XL", "Electric", "Economy", "Executive"]}
    - {name: "city", type: "VARCHAR", personal: false, values: ["London", "Leeds", "Bristol", "Glasgow", "Cardiff", "London"]}
    - {name: "cancel_reason", type: "VARCHAR", personal: false, values: ["none", "rider_no_show", "driver_too_far", "none", "wrong_pickup", "none"]}
    - {name: "surge", type: "DOUBLE", personal: false, values: [1.0, 1.2, 1.0, 1.5, 2.0, 1.1]}
- table: "顧客マスタ"
  rows: 6
  columns:
    - {name: "氏名", type: "VARCHAR", personal: true, values: ["佐々木 直人", "森田 由美", "小川 健二", "藤井 さくら", "石原 誠", "中西 恵子"]}
    - {name: "フリガナ", type: "VARCHAR", personal: true, values: ["ササキ ナオト", "モリタ ユミ", "オガワ ケンジ", "フジイ サクラ", "イシハラ マコト", "ナカニシ ケイコ"]}
    - {name: "住所", type: "VARCHAR", personal: true, values: ["東京都杉並区桜台3-14-2", "大阪府堺市緑町1-8-5", "愛知県豊田市若葉2-6-11", "福岡県久留米市本町4-2", "北海道旭川市東5条7-1", "京都府宇治市川端9-3"]}
    - {name: "連絡先", type: "VARCHAR", personal: true, values: ["090-5550-1821", "080-5550-7734", "070-5550-2906", "090-5550-4418", "080-5550-6652", "090-5550-3097"]}
    - {name: "都道府県", type: "VARCHAR", personal: false, values: ["東京都", "大阪府", "愛知県", "福岡県", "北海道", "京都府"]}
    - {name: "会員ランク", type: "VARCHAR", personal: false, values: ["ゴールド", "シルバー", "一般", "一般", "プラチナ", "シルバー"]}
    - {name: "登録経路", type: "VARCHAR", personal: false, values: ["店舗", "アプリ", "ウェブ", "店舗", "アプリ", "ウェブ"]}
- table: "web_hits"
  rows: 500
  columns:
    - {name: "c_ip", type: "VARCHAR", personal: true, values: ["192.0.2.41", "198.51.100.7", "203.0.113.88", "192.0.2.190", "198.51.100.214", "203.0.113.5"]}
    - {name: "cs_user", type: "VARCHAR", personal: true, values: ["jhaskell", "mina.k", "t_okafor", "rlopez82", "sunny.dee", "pwhitlock"]}
    - {name: "idfa", type: "VARCHAR", personal: true, values: ["6D92078A-8246-4BA4-AE5B-76104861E7DC", "1F3C55B0-92AE-4C17-8D02-5BE7A1C94F60", "A84E7D21-0B6F-4E93-B1C8-23D9F05A7E14", "3B70C9E5-D418-47A2-9F6B-E0815C2D43A9", "C5196F8D-7E30-4D5B-A274-9B6E3F01D8C2", "E20A4B67-53C9-481E-86DF-47A1B9C0E535"]}
    - {name: "q", type: "VARCHAR", personal: true, values: ["divorce lawyer near me", "reset password mina kovac", "hiv test results time", "jobs for rosa lopez", "debt help single mum", "12 pell street value"]}
    - {name: "browser", type: "VARCHAR", personal: false, values: ["Chrome", "Safari", "Firefox", "Edge", "Samsung Internet", "Opera"]}
    - {name: "sc_status", type: "INTEGER", personal: false, values: [200, 200, 301, 404, 500, 200]}
    - {name: "utm_medium", type: "VARCHAR", personal: false, values: ["cpc", "email", "organic", "referral", "social", "display"]}
    - {name: "page_path", type: "VARCHAR", personal: false, values: ["/pricing", "/", "/blog", "/signup", "/docs", "/about"]}
- table: "dim_furniture"
  rows: 8
  columns:
    - {name: "name", type: "VARCHAR", personal: false, values: ["Billy Bookcase", "Harper Sofa", "Oslo Dining Table", "Madison Armchair", "Luna Floor Lamp", "Charlotte Bed Frame", "Nova Desk", "Atlas Wardrobe"]}
    - {name: "brand", type: "VARCHAR", personal: false, values: ["Nordhem", "Casa Verde", "Nordhem", "Oak & Iron", "Lumo", "Casa Verde", "Lumo", "Oak & Iron"]}
    - {name: "sku", type: "VARCHAR", personal: false, values: ["FN-1001", "FN-1002", "FN-1003", "FN-1004", "FN-1005", "FN-1006", "FN-1007", "FN-1008"]}
    - {name: "colour", type: "VARCHAR", personal: false, values: ["White", "Olive", "Walnut", "Rose", "Amber", "Grey", "Black", "Oak"]}
    - {name: "list_price", type: "DECIMAL(12,2)", personal: false, values: [59.0, 899.0, 449.0, 329.0, 79.0, 599.0, 219.0, 749.0]}
    - {name: "buyer", type: "VARCHAR", personal: true, values: ["Hannah Croft", "Imran Sethi", "Hannah Croft", "Leo Baptiste", "Imran Sethi", "Greta Moll", "Leo Baptiste", "Greta Moll"]}
- table: "polizas"
  rows: 6
  columns:
    - {name: "tomador", type: "VARCHAR", personal: true, values: ["María José Quintana Ruiz", "Iñaki Etxeberria Sola", "Rocío Benítez Mora", "Andrés Cifuentes Gil", "Nuria Vallés Pons", "Óscar Tejada León"]}
    - {name: "dni", type: "VARCHAR", personal: true, values: ["48291037K", "15730264T", "29014875M", "70348129B", "39562708R", "05183946Z"]}
    - {name: "domicilio", type: "VARCHAR", personal: true, values: ["Calle del Olmo 14, 3ºB", "Avda. Navarra 82", "Plaza Nueva 5, 1º", "Camino Viejo 27", "Carrer del Pi 9", "Ronda Sur 116"]}
    - {name: "movil", type: "INTEGER", personal: true, values: [655501827, 622550934, 677550218, 699550471, 611550763, 644550389]}
    - {name: "preexistencias", type: "VARCHAR", personal: true, values: ["diabetes", "ninguna", "epilepsia", "hipertensión", "depresión", "ninguna"]}
    - {name: "ramo", type: "VARCHAR", personal: false, values: ["Vida", "Salud", "Hogar", "Auto", "Salud", "Vida"]}
    - {name: "provincia", type: "VARCHAR", personal: false, values: ["Madrid", "Navarra", "Sevilla", "Toledo", "Girona", "Murcia"]}
    - {name: "forma_pago", type: "VARCHAR", personal: false, values: ["mensual", "anual", "trimestral", "mensual", "anual", "semestral"]}
- table: "support_tickets"
  rows: 240
  columns:
    - {name: "assignee", type: "VARCHAR", personal: true, values: ["amara", "joel", "kenji", "sofia", "tobias", "wanda"]}
    - {name: "opened_by", type: "VARCHAR", personal: true, values: ["Nell Garrity", "Bao Tran", "Yusuf Demir", "Katie O'Rourke", "Ravi Menon", "Elsa Nyberg"]}
    - {name: "reply_to", type: "VARCHAR", personal: true, values: ["nell.g@example.com", "btran@example.org", "ydemir@example.net", "katieor@example.com", "ravi.m@example.org", "elsa@example.net"]}
    - {name: "body", type: "VARCHAR", personal: true, values: ["Hi, this is Nell, my card was charged twice", "Please ring me on 555-0142 after six", "I moved to 8 Birch Row last week", "My husband died and I need to close his account", "I was in hospital so missed the bill", "My ex still has access to my login"]}
    - {name: "priority", type: "VARCHAR", personal: false, values: ["P1", "P2", "P3", "P4", "P3", "P2"]}
    - {name: "queue", type: "VARCHAR", personal: false, values: ["Billing", "Technical Support", "Onboarding", "Account Security", "Billing", "Retention"]}
    - {name: "plan_name", type: "VARCHAR", personal: false, values: ["Free", "Starter", "Pro", "Business Plus", "Enterprise", "Pro"]}
- table: "заявки_кредит"
  rows: 180
  columns:
    - {name: "заемщик", type: "VARCHAR", personal: true, values: ["Соколов Пётр Ильич", "Ерёмина Анна Олеговна", "Гафуров Тимур Ринатович", "Белых Ольга Юрьевна", "Ткач Денис Павлович", "Лосева Вера Ивановна"]}
    - {name: "паспорт", type: "VARCHAR", personal: true, values: ["4512 738201", "6009 114857", "9214 660392", "4017 285946", "7511 903728", "3608 471550"]}
    - {name: "доход", type: "INTEGER", personal: true, values: [85000, 62000, 140000, 47500, 98000, 31000]}
    - {name: "адрес", type: "VARCHAR", personal: true, values: ["ул. Садовая, д. 14, кв. 7", "пр. Мира, д. 82, кв. 115", "ул. Лесная, д. 3", "пер. Тихий, д. 9, кв. 2", "ул. Южная, д. 41", "наб. Речная, д. 6, кв. 30"]}
    - {name: "статус", type: "VARCHAR", personal: false, values: ["одобрена", "отказ", "на рассмотрении", "выдан", "одобрена", "отозвана"]}
    - {name: "продукт", type: "VARCHAR", personal: false, values: ["Ипотека", "Автокредит", "Кредитная карта", "Наличные", "Рефинансирование", "Ипотека"]}
    - {name: "город", type: "VARCHAR", personal: false, values: ["Москва", "Казань", "Владимир", "Пермь", "Омск", "Тула"]}
- table: "stg_crm_x"
  rows: 6
  columns:
    - {name: "attr01", type: "VARCHAR", personal: true, values: ["Fenwick, Alice", "Drummond, Paul", "Achebe, Ngozi", "Kaur, Simran", "Bellamy, Ross", "Ito, Hana"]}
    - {name: "attr02", type: "VARCHAR", personal: true, values: ["(202) 555-0114", "(312) 555-0187", "(415) 555-0162", "(617) 555-0139", "(206) 555-0171", "(303) 555-0108"]}
    - {name: "attr03", type: "VARCHAR", personal: true, values: ["912-44-1087", "934-71-5529", "901-26-8843", "977-53-2210", "958-19-6674", "923-80-3395"]}
    - {name: "attr04", type: "VARCHAR", personal: true, values: ["Catholic", "None", "Anglican", "Sikh", "Jewish", "Buddhist"]}
    - {name: "attr05", type: "VARCHAR", personal: false, values: ["Lead", "Qualified", "Customer", "Churned", "Lead", "Customer"]}
    - {name: "attr06", type: "VARCHAR", personal: false, values: ["EMEA", "AMER", "APAC", "AMER", "EMEA", "APAC"]}
    - {name: "attr07", type: "VARCHAR", personal: false, values: ["Trade Show", "Webinar", "Cold Call", "Partner Referral", "Webinar", "Paid Search"]}
- table: "eleves"
  rows: 6
  columns:
    - {name: "eleve", type: "VARCHAR", personal: true, values: ["Maëlle Guérin", "Yanis Belkacem", "Théo Marchand", "Inès Da Costa", "Lucien Faure", "Aïcha Diarra"]}
    - {name: "ne_le", type: "DATE", personal: true, values: ["2012-04-18", "2011-10-05", "2012-01-27", "2013-06-12", "2011-12-30", "2012-08-09"]}
    - {name: "resp_legal", type: "VARCHAR", personal: true, values: ["Mme Guérin", "M. Belkacem", "Mme Roux", "M. Da Costa", "Mme Faure", "M. Diarra"]}
    - {name: "amenagement", type: "VARCHAR", personal: true, values: ["dyslexie", "aucun", "TDAH", "aucun", "autisme", "surdité"]}
    - {name: "classe", type: "VARCHAR", personal: false, values: ["5A", "4B", "5A", "6C", "4B", "5B"]}
    - {name: "lv2", type: "VARCHAR", personal: false, values: ["Espagnol", "Allemand", "Italien", "Espagnol", "Chinois", "Allemand"]}
    - {name: "etablissement", type: "VARCHAR", personal: false, values: ["Collège Jean Moulin", "Collège Victor Hugo", "Collège Jean Moulin", "Collège Marie Curie", "Collège Victor Hugo", "Collège Marie Curie"]}
- table: "game_matches"
  rows: 360
  columns:
    - {name: "mvp", type: "VARCHAR", personal: true, values: ["xX_Nightowl_Xx", "pixelpaula", "Grim_Tomas99", "lunaRae", "bigkev1987", "s0ggywaffle"]}
    - {name: "host_mac", type: "VARCHAR", personal: true, values: ["3C:22:FB:10:9A:4E", "A4:83:E7:5B:02:C1", "F0:18:98:77:D3:26", "58:CB:52:E9:41:8D", "DC:A6:32:0F:B5:73", "7C:D9:5C:64:2A:F8"]}
    - {name: "last_chat", type: "VARCHAR", personal: true, values: ["gg add me, im Paula Reyes irl", "brb picking my kid up from Elm school", "im 14 lol", "text me 555-0199", "kev you still in Leeds?", "off sick again, back on meds"]}
    - {name: "map_name", type: "VARCHAR", personal: false, values: ["Dust Canyon", "Frozen Harbor", "Old Town", "Sky Temple", "Red Mesa", "Iron Works"]}
    - {name: "mode", type: "VARCHAR", personal: false, values: ["ranked", "casual", "co-op", "custom", "ranked", "tutorial"]}
    - {name: "server_region", type: "VARCHAR", personal: false, values: ["eu-west", "us-east", "ap-south", "sa-east", "us-west", "eu-north"]}
- table: "panel_answers"
  rows: 200
  columns:
    - {name: "q7", type: "VARCHAR", personal: true, values: ["Labour", "Conservative", "Green", "Liberal Democrat", "Reform", "Labour"]}
    - {name: "orientation", type: "VARCHAR", personal: true, values: ["heterosexual", "gay", "bisexual", "heterosexual", "lesbian", "asexual"]}
    - {name: "eth_grp", type: "VARCHAR", personal: true, values: ["White British", "Black Caribbean", "Pakistani", "Chinese", "Mixed", "Roma"]}
    - {name: "hh_inc", type: "INTEGER", personal: true, values: [28400, 61200, 45750, 19300, 87000, 33900]}
    - {name: "interviewer", type: "VARCHAR", personal: true, values: ["J. Pemberton", "A. Siddiqui", "M. Clarke", "R. Nwosu", "L. Tan", "E. Voss"]}
    - {name: "wave", type: "VARCHAR", personal: false, values: ["2024-W1", "2024-W2", "2024-W3", "2025-W1", "2025-W2", "2025-W3"]}
    - {name: "collection_mode", type: "VARCHAR", personal: false, values: ["phone", "online", "face to face", "postal", "online", "phone"]}
