"""The words of clinics' files, as data. Case, accents, spaces and punctuation never matter."""

# What can be read, with its spellings. The name itself is always one. Of two patient columns, the earlier wins.
COLUMNS = {
    "patient": "patient id, pat id, mrn, patient no, patient number, patient nr, pat no, pat nr, pid, hos num, "
    "hospital no, hospital number, hosp no, nhs number, medical record number, record number, chart no, "
    "chart number, uhid, subject id, subject, study id, patienten id, patientennummer, ipp, nip, 患者id, 患者编号, "
    "病历号, 住院号, id",
    "eye": "side, eye side, laterality, operated eye, operative eye, surgery eye, study eye, od os, r l, l r, re le, "
    "right left, left right, auge, seite, oeil, cote, ojo, occhio, olho, 眼别, 术眼, 左右",
    "sex": "gender, geschlecht, sexe, sexo, 性别, 性別",
    "surgeon": "surgeon name, operating surgeon, operateur, chirurg, chirurgien, cirujano, 术者, 手术医生, 術者",
    "al": "axl, axial length, axial len, ax length, achslänge, achslaenge, achsenlänge, longueur axiale, "
    "axiale länge, longitud axial, lunghezza assiale, 眼轴, 眼轴长度, 眼轴长, 眼軸長",
    "acd": "anterior chamber depth, ac depth, chamber depth, acd ext, ac depth ext, external acd, acd epi, vkt, "
    "vorderkammertiefe, profondeur de chambre antérieure, 前房深度",
    "aqd": "ad, aqueous depth, acd int, ac depth int, internal acd, acd internal, acd endo, acd endothelium",
    "lt": "lens thickness, linsendicke, ld, épaisseur du cristallin, épaisseur cristallin, "
    "晶状体厚度, 晶体厚度, 水晶体厚",
    "cct": "central corneal thickness, corneal thickness, pachy, pachymetry, pachy apex, hornhautdicke, pachymétrie, "
    "角膜厚度, 中央角膜厚度, 角膜厚",
    "wtw": "w2w, white to white, corneal diameter, cornea dia, hornhautdurchmesser, wzw, blanc à blanc, "
    "白到白, 角膜直径",
    "r1": "radius r1, radius 1, r flat, flat r, flat radius, radius flat, rf, rf f, r1 f",
    "r2": "radius r2, radius 2, r steep, steep r, steep radius, radius steep, rs, rs f, r2 f",
    "r": "rm, r mean, mean r, r avg, radius, rm f, hornhautradius",
    "k1": "k flat, flat k, flat k1, k1 flat, kf, k1 f, sim k1, keratometry 1, flat keratometry, k1 flach, k flach",
    "k2": "k steep, steep k, steep k2, steep k1, k2 steep, ks, k2 f, sim k2, keratometry 2, steep keratometry, "
    "k2 steil, k steil",
    "k": "km, k mean, mean k, k avg, avg k, k ave, ave k, average k, km f, sim k, keratometry, k readings, k values, "
    "k1 k2, k moyen, 角膜曲率",
    "rp1": "pr1, rf b, r1 b, r1 back, back r1, posterior r1, r1 posterior",
    "rp2": "pr2, rs b, r2 b, r2 back, back r2, posterior r2, r2 posterior",
    "r_back": "rm b, back radius, posterior radius",
    "pk1": "k1 b, k1 back, back k1, posterior k1, k1 posterior",
    "pk2": "k2 b, k2 back, back k2, posterior k2, k2 posterior",
    "keratometer_index": "refractive index, keratometric index, keratometry index, k index, n",
    "biometer": "device, biometry device, instrument, gerät, biomètre",
    "biometry_date": "acquisition date, measurement date, date of biometry, scan date, messdatum, date de biométrie",
    "lens": "iol, prosthesis, "
    "iol model, lens model, model, iol type, lens type, iol name, lens name, implant, implant model, "
    "implant type, cataract iol type, oph lens imp model, linse, linsentyp, linsenmodell, iol typ, iol modell, "
    "modèle, modèle implant, lente, 晶体型号, 人工晶体型号, 人工晶体, 人工晶状体",
    "iol_power": "iolp, piol, power, dioptre, diopter, "
    "lens power, implant power, iol pwr, iol dioptre, iol diopter, iol dpt, "
    "cataract iol power, oph lens imp power, iol stärke, linsenstärke, iol brechkraft, puissance, puissance implant, "
    "potencia, 晶体度数, 人工晶体度数, 人工晶状体度数, iol度数",
    "iol_equivalent": "iol se, iol seq, iol power se, iol se power, iol power seq, lens se, iol spherical equivalent, "
    "iol power spherical equivalent",
    "iol_sphere": "iol sph, lens sphere, iol power sphere, iol sphere power, iol power sph, iol spherical power",
    "iol_cylinder": "iol cyl, lens cylinder, lens cyl, iol cylinder power, iol power cylinder, toric cylinder, "
    "toric cyl, toric power, iol toricity, toricity, iol zylinder, iol torus",
    "constant_used": "a constant, a const, lens constant, iol constant, constant",
    "surgery_date": "date of surgery, op date, operation date, date of operation, surg date, dos, procedure date, "
    "op datum, operationsdatum, date opération, date d'opération, date de chirurgie, date d'intervention, "
    "fecha cirugía, 手术日期, 手術日",
    "target": "aim, ziel, cible, refractive target, refractive aim, 目标屈光度",
    "seq": "se, spherical equivalent, sph eq, sph equiv, spherical equiv, sphere equivalent, mrse, refraction, rx, "
    "refractive outcome, refraktion, sphärisches äquivalent, sä, équivalent sphérique, equivalente esférico, "
    "等效球镜, 等效球镜度, 等価球面",
    "sphere": "sph, sphäre, esfera, 球镜",
    "cylinder": "cyl, zylinder, zyl, cylindre, cilindro, 柱镜",
    "auto_seq": "autorefraction, autoref",
    "auto_sphere": "",
    "auto_cylinder": "",
    "refraction_date": "date of refraction, follow up date, refraktionsdatum, date de réfraction, 验光日期, 复查日期",
    "refraction_method": "refraction by, "
    "refraction type, post op type, post op method, type of refraction, refraction source",
    "follow_up": "follow up time, follow up interval, time since surgery, since surgery, after surgery, post op",
    "acuity": "cdva, bcva, bcdva, dcva, bscva, va cc, corrected va, corrected acuity, corrected visual acuity, "
    "best corrected va, best corrected acuity, best corrected visual acuity, corrected distance visual acuity, "
    "visus cc, mavc, 矫正视力, 最佳矫正视力, 矯正視力",
    "postop_acd": "",
    "elp_ml": "",
    # Text that is searched for the conditions below.
    "procedures": "procedure, operation, surgery, surgery type, procedure type, eingriff, intervention, 手术方式",
    "history": "ocular history, previous surgery, prior surgery, past surgery, previous eye surgery, comorbidity, "
    "comorbidities, ocular comorbidity, copathology, diagnosis, diagnoses, comment, comments, note, notes, remark, "
    "remarks, iol position, lens position, iol placement, placement, fixation, iol fixation, iol location, "
    "biometry method, biometry type, al method, eye status, lvc mode, bemerkung, bemerkungen, kommentar, "
    "commentaire, antécédents, 备注",
    # Any entry but a "no" leaves the eye out.
    "unsuitable": "exclude, excluded, exclusion, exclusion reason, ausschluss",
}

# Columns that are known, and never read as a measure.
IDENTIFYING = {
    "name": "patient name, full name, last name, first name, surname, forename, family name, given name, nachname, "
    "vorname, nom, prénom, 姓名, 氏名",
    "dob": "date of birth, birth date, birthday, born, geburtsdatum, date de naissance, 出生日期, 生年月日",
}
NOT_USED = {
    "total-k": "tk, tk1, tk2, tkm, tr1, tr2, tse, total k",
    "axis": "axis, a1, a2, ta1, ta2, achse, axe",
    "other-acuity": "udva, ucva, ucdva, uva, unaided va, uncorrected va, va sc, visus sc, unva, "
    "cnva, dcnva, uiva, near va, 裸眼视力",
    "maybe-acuity": "va, visual acuity, visus",
    "maybe-surgery-date": "date, datum, 日期",
    "maybe-refraction-date": "visit date, exam date",
}

# Words before or after a spelling.
QUALIFIERS = {
    "after": "post, post op, post operative, post opératoire, after surgery, final, achieved, actual, outcome, "
    "residual, follow up, postoperativ, 术后, 術後",
    "before": "pre, pre op, pre operative, pré opératoire, prä, prä op, prae op, präoperativ, before surgery, "
    "baseline, 术前, 術前",
    "planned": "target, aim, intended, desired, planned, plan, ziel, geplante, cible, visée, 目标",
    "predicted": "predicted, prediction, pred, expected, calculated, suggested, recommended, selected, ideal, "
    "emmetropic, backup, barrett, kane, evo, hill, rbf, pearl, olsen, srkt, haigis, hoffer q, holladay, castrop, 预测",
    "implanted": "implanted, inserted, used, implantierte, implanté, 植入",
    "automatic": "auto, automatic, automated, objective, autoref, autorefraction, autorefractor, ar",
    "corneal": "corneal, cornea, front, anterior",
    "segments": "argos, sum of segments, sos",
    "": "mean, average, value, subjective, subj, manifest, refraction, snellen",
}
UNITS = {
    "mm": "mm",
    "µm": "um, μm, micron, microns, micrometre, micrometer",
    "cm": "cm",
    "D": "d, dpt, dptr, dioptre, dioptres, diopter, diopters",
    "logmar": "logmar",
    "decimal": "decimal, dec, dezimal",
    "letters": "letters, etdrs",
    "days": "day, days, tage, jours",
    "weeks": "week, weeks, wk, wks, wochen, semaines",
    "months": "month, months, monate, mois",
}
SIDES = {
    "OD": "od, r, re, ra, rt, right, right eye, rechts, rechtes auge, droit, oeil droit, derecho, 右, 右眼",
    "OS": "os, l, le, la, lt, og, oi, left, left eye, links, linkes auge, gauche, oeil gauche, izquierdo, 左, 左眼",
}
SEXES = {
    "F": "f, female, w, woman, weiblich, femme, féminin, mujer, 女, 女性",
    "M": "m, male, man, männlich, homme, masculin, hombre, 男, 男性",
}
# Beside their own headers, these exports hold a refraction from before surgery.
BIOMETER_EXPORT = "acquisition date, al sd, pat id, ta1, a1"

MISSING_WORDS = (
    "na, nan, nat, null, none, nil, unknown, unk, missing, not recorded, not available, not done, nd, nr, tbd, "
    "pending, div 0, value, ref, name, num, nv, wert, ka, unbekannt, inconnu, 不详, 未知"
)
NO_WORDS = (
    "nad, no, n, 0, 00, f, false, neg, negative, absent, never, normal, routine, uneventful, uncomplicated, virgin, "
    "untreated, nein, keine, kein, falsch, non, aucun, aucune, faux, ras, 无, 否, なし, 無"
)
SUMMARY_WORDS = (
    "mean, means, average, median, total, totals, sum, subtotal, mittelwert, summe, moyenne, 平均, 平均值, 合计"
)
# These could be a name or initials, so they count only under the last eye.
CLOSING_WORDS = (
    "sd, std, stdev, std dev, st dev, standard deviation, avg, min, max, minimum, maximum, n, count, range, sem, "
    "variance, standardabweichung, écart type, 标准差"
)

# Patterns for a header or a cell, in lower case and without accents.
CONDITIONS = {
    "earlier refractive surgery": r"lasik|lasek|\b(prk|rk|lvc|smile)\b|keratotom|refractive (surg|laser)|laser vision"
    r"|laser refractive|refraktive chir|chirurgie refractive|屈光手术",
    "keratoconus": r"[kc]erato[ck]on|\bectasia|\bkcn?\b|圆锥角膜",
    "a lens outside the bag": r"sulcus|sulkus|\bac ?iol|sutured (iol|lens)|scleral fix|iris (claw|clip|fix)|睫状沟",
    "a complicated operation": r"\b[ck]ompli[ck]at|\bpcr\b|(capsul\w+|pc) (rupture|tear)|vitreous loss|kapselruptur"
    r"|zonul\w+ (dialysis|dehisc)|dropped nucleus|anterior vitrectomy|并发症",
    "a lens exchange or enhancement": r"exchange|explant|enhancement|piggy ?back|touch ?up",
    "an ultrasound length": r"ultraso(?!\w* (time|power|energy))"
    r"|ultraschall|\ba scan|\bascan|immersion|^(us|applanation)$|a超",
}
COMBINED = (
    r"\bcombined|kombiniert|vitrectom|vitrektom|phacovit|\bppv\b|trab\b|trabecul|keratoplast|\b(dmek|dsaek|dsek|pkp)\b"
    r"|\bi?stent|hydrus|\b(migs|xen|lri)\b|goniotom|canaloplast|shunt|relaxing incision|triple|联合"
)
NEGATION = r"\b(no|not|non(?= compl)|nil|without|denies|never|negative|kein\w*|ohne|sans|pas)\b|无|否认"
HYPOTHETICAL = r"\brisks?\b|discussed|consent|counsel"
EARLY_VISIT = r"\b(1?\d ?(d|days?)|(day|pod) ?1?\d|[1-3] ?(w|wks?|weeks?)|(week|pow) ?[1-3])\b"
BIOMETER = r"master|lenstar|argos|pentacam|anterion|aladdin|eyestar|iolm? ?[57]00"
AUTOMATIC = r"auto|obje[ck]ti|^ar$|电脑"
SUM_OF_SEGMENTS = r"argos"
LENS_HEADER = r"iol|lens|linse|implant|model|晶体"
LENS_MODEL = (
    r"acrysof|tecnis|clareon|vivinex|envista|rayone|eyhance|panoptix|vivity|symfony|lucia|asphina|akreos|sensar"
    r"|softec|isert|alcon|hoya|rayner|\b(xy1|xc1|au00t0|c[nc][aw]0?t\d|tfnt\d)|\b[sm][an] ?6\w{2,3}\b"
    r"|\b[zdpi][a-z]{1,2}\d{2,4}v?\b|\b(mx|ar|li|mi)[46]\d[a-z]*\b|\b[a-z]{2,3}\d{2,3}[a-z]{1,3}\b"
)
