# Model-labelled: a language model wrote these tables and their labels. All data is invented.
# Values are cycled to fill `rows` rows.
- table: "hotel_stays"
  rows: 280
  columns:
    - {name: "lead_guest", type: "VARCHAR", personal: true, values: ["Ingrid Solheim", "Marcus Adeyemi", "Chloe Brandt", "Tariq Mansour", "Fiona Gallagher", "Jun Takeda"]}
    - {name: "travel_doc", type: "VARCHAR", personal: true, values: ["N4820173", "A09315528", "C7X41L902", "P6620481", "PW3017754", "TK9084412"]}
    - {name: "requests", type: "VARCHAR", personal: true, values: ["Wheelchair access, wife has MS", "Kosher meals for Mr Adeyemi", "Honeymoon with Daniel", "Fridge for insulin please", "Do not tell callers I am here", "Cot for baby Mio"]}
    - {name: "checked_in_by", type: "VARCHAR", personal: true, values: ["Rosa", "Declan", "Mei", "Abdul", "Petra", "Rosa"]}
    - {name: "room_type", type: "VARCHAR", personal: false, values: ["King Suite", "Standard Twin", "Deluxe Queen", "Junior Suite", "Family Room", "Single"]}
    - {name: "property", type: "VARCHAR", personal: false, values: ["The Victoria", "Harbour Lodge", "Grand Regent", "The Albert", "Park View", "Alpine House"]}
    - {name: "board", type: "VARCHAR", personal: false, values: ["RO", "BB", "HB", "FB", "AI", "BB"]}
    - {name: "booked_via", type: "VARCHAR", personal: false, values: ["Direct", "Travel Agent", "Corporate", "Walk In", "Direct", "Wholesaler"]}
- table: "通话详单"
  rows: 450
  columns:
    - {name: "主叫", type: "BIGINT", personal: true, values: [13855501274, 15955508831, 18655503902, 13755506645, 17755502018, 13555509467]}
    - {name: "机主", type: "VARCHAR", personal: true, values: ["王建国", "李晓梅", "张伟东", "陈思雨", "刘志强", "赵丽华"]}
    - {name: "imei", type: "BIGINT", personal: true, values: [356938035643809, 490154203237518, 352099001761481, 867530021459036, 358240051111110, 861234047789025]}
    - {name: "证件号", type: "VARCHAR", personal: true, values: ["110105198403120017", "310112199107254428", "440106197611083315", "510107200002146621", "330102196809301134", "42011119950518772X"]}
    - {name: "套餐", type: "VARCHAR", personal: false, values: ["畅享套餐", "全家享", "青春卡", "商务版", "流量王", "基础版"]}
    - {name: "网络", type: "VARCHAR", personal: false, values: ["4G", "5G", "VoLTE", "5G", "4G", "WiFi"]}
    - {name: "省份", type: "VARCHAR", personal: false, values: ["北京", "上海", "广东", "四川", "浙江", "湖北"]}
- table: "folha_pagamento"
  rows: 240
  columns:
    - {name: "colaborador", type: "VARCHAR", personal: true, values: ["João Pedro Tavares", "Luciana Prado", "Edson Nascimento", "Bruna Siqueira", "Caio Furtado", "Marlene dos Anjos"]}
    - {name: "cpf", type: "VARCHAR", personal: true, values: ["318.472.905-11", "742.019.638-40", "065.883.217-92", "529.164.770-03", "881.305.426-57", "203.697.154-88"]}
    - {name: "vl_liq", type: "DECIMAL(12,2)", personal: true, values: [4210.55, 7830.1, 2644.9, 5102.0, 11950.35, 1980.4]}
    - {name: "sindicalizado", type: "BOOLEAN", personal: true, values: [true, false, true, false, false, true]}
    - {name: "raca_cor", type: "VARCHAR", personal: true, values: ["parda", "branca", "preta", "amarela", "branca", "indígena"]}
    - {name: "centro_custo", type: "VARCHAR", personal: false, values: ["Logística", "Financeiro", "Produção", "Marketing", "Jurídico", "Limpeza"]}
    - {name: "tipo_folha", type: "VARCHAR", personal: false, values: ["mensal", "férias", "13º", "mensal", "adiantamento", "mensal"]}
    - {name: "uf", type: "VARCHAR", personal: false, values: ["SP", "RJ", "BA", "PR", "MG", "AM"]}
- table: "kna1_ext"
  rows: 6
  columns:
    - {name: "name1", type: "VARCHAR", personal: true, values: ["HENK VAN DER WAL", "SANNE DE GROOT", "MOHAMED EL IDRISSI", "LOTTE BAKKER", "PIET JANSMA", "FEMKE OUDEKERK"]}
    - {name: "stras", type: "VARCHAR", personal: true, values: ["Lindelaan 42", "Kerkpad 7", "Havenkade 118", "Molenweg 3a", "Dijkstraat 65", "Vaartzicht 20"]}
    - {name: "stcd1", type: "VARCHAR", personal: true, values: ["184729305", "293018476", "107465829", "365920148", "248173690", "319584027"]}
    - {name: "ernam", type: "VARCHAR", personal: true, values: ["JDEVRIES", "MSMIT", "JDEVRIES", "AKOSTER", "MSMIT", "AKOSTER"]}
    - {name: "zz_bank", type: "VARCHAR", personal: true, values: ["NL21TEST0417164300", "NL64TEST0228391057", "NL09TEST0735520918", "NL83TEST0190447263", "NL47TEST0861203574", "NL35TEST0552978146"]}
    - {name: "land1", type: "VARCHAR", personal: false, values: ["NL", "NL", "BE", "NL", "DE", "NL"]}
    - {name: "ktokd", type: "VARCHAR", personal: false, values: ["Z001", "Z002", "Z001", "CPD", "Z001", "Z002"]}
    - {name: "zterm", type: "VARCHAR", personal: false, values: ["NT30", "NT14", "NT30", "NT60", "NT14", "NT30"]}
- table: "المستفيدون"
  rows: 6
  columns:
    - {name: "الاسم", type: "VARCHAR", personal: true, values: ["خالد عبد الرحمن النجار", "فاطمة حسن الزعبي", "يوسف سمير حداد", "مريم علي الخطيب", "عمر محمود قاسم", "ليلى جورج عيسى"]}
    - {name: "الرقم_الوطني", type: "VARCHAR", personal: true, values: ["9841027365", "9922048817", "9751063290", "2000315748", "9681094452", "9892071106"]}
    - {name: "العنوان", type: "VARCHAR", personal: true, values: ["شارع الزيتون ١٤، الطابق ٢", "حي النزهة، بناية ٧", "شارع المدارس ٣٢", "حي الروضة، منزل ٩", "شارع السوق ٥١", "شارع الكنيسة ٣"]}
    - {name: "المذهب", type: "VARCHAR", personal: true, values: ["سني", "سني", "أرثوذكسي", "شيعي", "درزي", "كاثوليكي"]}
    - {name: "المحافظة", type: "VARCHAR", personal: false, values: ["عمان", "إربد", "الزرقاء", "العقبة", "الكرك", "مادبا"]}
    - {name: "البرنامج", type: "VARCHAR", personal: false, values: ["دعم نقدي", "سلة غذائية", "تدريب مهني", "دعم نقدي", "منحة دراسية", "سلة غذائية"]}
    - {name: "الحالة", type: "VARCHAR", personal: false, values: ["نشط", "معلق", "نشط", "مغلق", "نشط", "قيد المراجعة"]}
- table: "wearable_daily"
  rows: 300
  columns:
    - {name: "who", type: "VARCHAR", personal: true, values: ["ana.runs", "mikeT_74", "cyclingsue", "d.okoro", "hiker_jo", "benji2001"]}
    - {name: "rhr", type: "INTEGER", personal: true, values: [54, 71, 62, 88, 59, 66]}
    - {name: "wt_kg", type: "DOUBLE", personal: true, values: [58.4, 96.1, 67.9, 104.3, 72.0, 80.6]}
    - {name: "cycle_phase", type: "VARCHAR", personal: true, values: ["luteal", "follicular", "menstrual", "ovulation", "pregnant", "luteal"]}
    - {name: "sleep_spot", type: "VARCHAR", personal: true, values: ["47.60931,-122.33418", "45.52277,-122.67109", "37.77812,-122.41573", "39.74106,-104.98821", "40.76233,-111.88954", "44.97915,-93.26702"]}
    - {name: "model", type: "VARCHAR", personal: false, values: ["Pulse 3", "Pulse 3 Pro", "Stride Mini", "Summit X", "Stride Mini", "Pulse 2"]}
    - {name: "firmware", type: "VARCHAR", personal: false, values: ["4.2.1.0", "4.2.3.1", "3.9.0.7", "5.0.0.2", "3.9.0.7", "4.1.8.0"]}
    - {name: "sync_result", type: "VARCHAR", personal: false, values: ["ok", "ok", "partial", "timeout", "ok", "failed"]}
- table: "repo_commits"
  rows: 320
  columns:
    - {name: "blame", type: "VARCHAR", personal: true, values: ["Søren Kjær", "Adaeze Obi", "Matt Rourke", "Linh Pham", "Gabor Szeles", "Noa Peretz"]}
    - {name: "approver", type: "VARCHAR", personal: true, values: ["@skjaer", "@ada-obi", "@mrourke", "@linhp", "@gszeles", "@noap"]}
    - {name: "trailer", type: "VARCHAR", personal: true, values: ["Signed-off-by: Søren Kjær <sk@example.org>", "Thanks to Adaeze for the fix", "Covering for Matt while he is on sick leave", "Reported by Linh Pham", "Pairing with Gabor", "Co-authored-by: Noa <noa@example.com>"]}
    - {name: "pushed_from", type: "VARCHAR", personal: true, values: ["2001:db8:4a::19", "2001:db8:91c::2f", "2001:db8:7::a1", "2001:db8:e30::44", "2001:db8:55::c", "2001:db8:b2::803"]}
    - {name: "language", type: "VARCHAR", personal: false, values: ["Julia", "Ruby", "Ada", "Python", "Rust", "Pascal"]}
    - {name: "ci_tool", type: "VARCHAR", personal: false, values: ["Jenkins", "Travis", "Buildkite", "Jenkins", "Drone", "Travis"]}
    - {name: "repo", type: "VARCHAR", personal: false, values: ["billing-api", "web-app", "infra", "mobile", "data-models", "design-system"]}
    - {name: "change_kind", type: "VARCHAR", personal: false, values: ["feat", "fix", "chore", "docs", "refactor", "test"]}
- table: "택배_배송"
  rows: 350
  columns:
    - {name: "받는분", type: "VARCHAR", personal: true, values: ["김도윤", "이서현", "박준호", "최은지", "정민재", "한수빈"]}
    - {name: "배송지", type: "VARCHAR", personal: true, values: ["서울 마포구 은행로 12, 301호", "부산 해운대구 바다길 88", "대구 수성구 들안로 5", "인천 연수구 솔빛로 41, 1203호", "광주 북구 하늘길 7", "대전 유성구 별빛로 230"]}
    - {name: "hp", type: "VARCHAR", personal: true, values: ["010-5550-1928", "010-5550-7364", "010-5550-4051", "010-5550-8817", "010-5550-2643", "010-5550-9570"]}
    - {name: "메모", type: "VARCHAR", personal: true, values: ["현관 비밀번호 4821", "아기가 자고 있어요 전화 주세요", "입원 중이라 옆집 박씨에게", "혼자 살아서 문 앞에 두세요", "어머니 이순자님께 전달", "302호에 맡겨주세요"]}
    - {name: "배송상태", type: "VARCHAR", personal: false, values: ["접수", "집화", "이동중", "배송완료", "반송", "배송완료"]}
    - {name: "허브", type: "VARCHAR", personal: false, values: ["옥천", "대전", "곤지암", "군포", "용인", "칠곡"]}
    - {name: "box_size", type: "VARCHAR", personal: false, values: ["S", "M", "L", "XL", "M", "S"]}
- table: "court_dockets"
  rows: 150
  columns:
    - {name: "caption", type: "VARCHAR", personal: true, values: ["State v. Delroy Hutchins", "In re Marriage of Kessler", "State v. Amy Lindgren", "Ortega v. Boyle", "Estate of Walter Finch", "State v. Minh Dao"]}
    - {name: "dft", type: "VARCHAR", personal: true, values: ["Hutchins", "Kessler", "Lindgren", "Boyle", "Finch", "Dao"]}
    - {name: "priors", type: "VARCHAR", personal: true, values: ["burglary", "none", "drink driving", "assault", "none", "drug possession"]}
    - {name: "imm_status", type: "VARCHAR", personal: true, values: ["citizen", "permanent resident", "asylum seeker", "undocumented", "citizen", "student visa"]}
    - {name: "counsel", type: "VARCHAR", personal: true, values: ["Ruth Abelman, Esq.", "Peter Nakamura, Esq.", "Gail Stroud, Esq.", "Omar Haddad, Esq.", "Tess Moriarty, Esq.", "Ian Colley, Esq."]}
    - {name: "county", type: "VARCHAR", personal: false, values: ["Jefferson", "Franklin", "Madison", "Lincoln", "Warren", "Clay"]}
    - {name: "hearing_type", type: "VARCHAR", personal: false, values: ["Arraignment", "Status Conference", "Motion", "Trial", "Mediation", "Motion"]}
    - {name: "courtroom", type: "VARCHAR", personal: false, values: ["1A", "1B", "2A", "2C", "3A", "4D"]}
- table: "किसान_पंजी"
  rows: 6
  columns:
    - {name: "किसान", type: "VARCHAR", personal: true, values: ["रामलाल यादव", "सुनीता देवी", "हरप्रीत सिंह", "अब्दुल करीम", "गीता पाटिल", "मोहन मीणा"]}
    - {name: "पिता_पति", type: "VARCHAR", personal: true, values: ["श्यामलाल यादव", "राजेश कुमार", "गुरमेल सिंह", "अब्दुल रहीम", "विजय पाटिल", "किशन मीणा"]}
    - {name: "uid_no", type: "VARCHAR", personal: true, values: ["0482 7193 5506", "0917 3348 2061", "0265 8804 1739", "0731 5926 4480", "0158 6072 9913", "0694 2217 8354"]}
    - {name: "jati", type: "VARCHAR", personal: true, values: ["OBC", "SC", "General", "OBC", "General", "ST"]}
    - {name: "फसल", type: "VARCHAR", personal: false, values: ["गेहूं", "धान", "गेहूं", "गन्ना", "कपास", "सरसों"]}
    - {name: "राज्य", type: "VARCHAR", personal: false, values: ["उत्तर प्रदेश", "बिहार", "पंजाब", "उत्तर प्रदेश", "महाराष्ट्र", "राजस्थान"]}
    - {name: "season", type: "VARCHAR", personal: false, values: ["Rabi", "Kharif", "Rabi", "Zaid", "Kharif", "Rabi"]}
- table: "dim_airport"
  rows: 8
  columns:
    - {name: "full_name", type: "VARCHAR", personal: false, values: ["John F. Kennedy International", "Charles de Gaulle", "Indira Gandhi International", "Leonardo da Vinci", "Heathrow", "Pearson International", "Ben Gurion", "Changi"]}
    - {name: "iata", type: "VARCHAR", personal: false, values: ["JFK", "CDG", "DEL", "FCO", "LHR", "YYZ", "TLV", "SIN"]}
    - {name: "country_name", type: "VARCHAR", personal: false, values: ["United States", "France", "India", "Italy", "United Kingdom", "Canada", "Israel", "Singapore"]}
    - {name: "tz", type: "VARCHAR", personal: false, values: ["America/New_York", "Europe/Paris", "Asia/Kolkata", "Europe/Rome", "Europe/London", "America/Toronto", "Asia/Jerusalem", "Asia/Singapore"]}
    - {name: "station_lead", type: "VARCHAR", personal: true, values: ["Denise Carver", "Hugo Lambert", "Neha Bhatt", "Paolo Ricci", "Gareth Lowe", "Maya Singh", "Eitan Mor", "Wei Ling Goh"]}
- table: "kandydaci"
  rows: 6
  columns:
    - {name: "kandydat", type: "VARCHAR", personal: true, values: ["Agnieszka Wróbel", "Łukasz Pietrzak", "Zofia Kaczmarek", "Bartłomiej Sowa", "Oksana Hrytsenko", "Michał Żak"]}
    - {name: "pesel", type: "VARCHAR", personal: true, values: ["88031204562", "92110718334", "79062503148", "95010911276", "90082216420", "84120405719"]}
    - {name: "rocznik", type: "INTEGER", personal: true, values: [1988, 1992, 1979, 1995, 1990, 1984]}
    - {name: "obecna_pensja", type: "VARCHAR", personal: true, values: ["9 500 zł", "12 000 zł", "7 800 zł", "6 200 zł", "8 400 zł", "15 500 zł"]}
    - {name: "profil", type: "VARCHAR", personal: true, values: ["example.com/in/agnieszka-wrobel", "example.com/in/lpietrzak", "example.com/in/zofia-k", "example.com/in/bsowa", "example.com/in/oksana-h", "example.com/in/michal-zak"]}
    - {name: "plik", type: "VARCHAR", personal: true, values: ["CV_Agnieszka_Wrobel.pdf", "pietrzak_cv.docx", "ZofiaKaczmarek2025.pdf", "B_Sowa.pdf", "Hrytsenko_resume.pdf", "michal_zak.pdf"]}
    - {name: "etap", type: "VARCHAR", personal: false, values: ["nowy", "rozmowa", "oferta", "odrzucony", "rozmowa", "zatrudniony"]}
    - {name: "stanowisko", type: "VARCHAR", personal: false, values: ["Analityk", "Programista", "Księgowa", "Magazynier", "Analityk", "Kierownik Projektu"]}
    - {name: "tryb", type: "VARCHAR", personal: false, values: ["zdalnie", "hybrydowo", "biuro", "biuro", "zdalnie", "hybrydowo"]}
- table: "sayac_okuma"
  rows: 420
  columns:
    - {name: "abone", type: "VARCHAR", personal: true, values: ["Emre Çelikkol", "Zeynep Aydoğan", "Hüseyin Karataş", "Elif Şimşek", "Burak Özdemir", "Gülşen Tekin"]}
    - {name: "tckn", type: "BIGINT", personal: true, values: [10482736590, 28371904652, 39015628474, 47520193886, 51903847260, 62748015938]}
    - {name: "tesis_yeri", type: "VARCHAR", personal: true, values: ["Gül Sok. No:14 D:3", "Çınar Cad. No:82", "Lale Mah. 1204 Sok. No:5", "Bahar Sok. No:9/2", "İnci Apt. Kat 4 D:11", "Deniz Cad. No:37"]}
    - {name: "enlem", type: "DOUBLE", personal: true, values: [41.043218, 39.920774, 38.418865, 36.896931, 40.195502, 37.002147]}
    - {name: "boylam", type: "DOUBLE", personal: true, values: [29.009463, 32.854108, 27.128722, 30.713354, 29.060917, 35.321389]}
    - {name: "tarife", type: "VARCHAR", personal: false, values: ["Mesken", "Ticarethane", "Mesken", "Tarımsal", "Mesken", "Sanayi"]}
    - {name: "okuma_tipi", type: "VARCHAR", personal: false, values: ["otomatik", "elle", "tahmini", "otomatik", "otomatik", "elle"]}
    - {name: "kwh", type: "INTEGER", personal: false, values: [212, 840, 175, 1320, 260, 5400]}
- table: "gift_ledger"
  rows: 200
  columns:
    - {name: "f_03", type: "VARCHAR", personal: true, values: ["mrs edith palmer", "george and sue tan", "r j mcallister", "nadia farouk", "the late bill okeefe", "carmen ruiz"]}
    - {name: "f_04", type: "VARCHAR", personal: true, values: ["19480612", "19650203", "19571119", "19820827", "19390405", "19900114"]}
    - {name: "f_05", type: "VARCHAR", personal: true, values: ["In memory of our daughter Lily", "For the nurses who treated my cancer", "From Rob, ten years sober", "For my brother Sami", "Left in his will by Bill", "Happy 60th to Pilar Ruiz"]}
    - {name: "payload", type: "VARCHAR", personal: true, values: ["{\"n\":\"Edith Palmer\",\"pc\":\"BA2 6QT\"}", "{\"n\":\"George Tan\",\"pc\":\"M20 4WX\"}", "{\"n\":\"Rob McAllister\",\"pc\":\"G12 8LP\"}", "{\"n\":\"Nadia Farouk\",\"pc\":\"N4 2HE\"}", "{\"n\":\"Bill OKeefe\",\"pc\":\"L18 1DG\"}", "{\"n\":\"Carmen Ruiz\",\"pc\":\"BS6 5TR\"}"]}
    - {name: "f_06", type: "VARCHAR", personal: false, values: ["Winter Appeal", "Spring Gala", "Clean Water", "Fun Run", "Legacy Fund", "Winter Appeal"]}
    - {name: "f_07", type: "VARCHAR", personal: false, values: ["GBP", "GBP", "EUR", "USD", "GBP", "EUR"]}
    - {name: "f_08", type: "VARCHAR", personal: false, values: ["cheque", "direct debit", "card", "bank transfer", "cash", "card"]}
    - {name: "email_status", type: "VARCHAR", personal: false, values: ["delivered", "opened", "bounced", "unsubscribed", "clicked", "delivered"]}
