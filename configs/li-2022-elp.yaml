# The protocol of Li, Stein and Nallasamy, Br J Ophthalmol 2022;106:1222, for `iolopt elp-ml`.
format_version: 1
formulas: [holladay1, srkt, hofferq, haigis]
fixed: {haigis: {a1: 0.234, a2: 0.217}}  # the paper's values for its own lens
elp:
  test_share: 0.2            # one split by patient: 80 % train, 20 % test
  one_eye_per_patient: true  # in the test set
  score_fallback: false      # the arms extrapolate beyond the training ranges
  inputs: [astigmatism, acd, lt, cct, wtw, sex, elp_ml]  # with AL and mean K; no back radii
advice: {borrow: false}      # each lens by itself, as in the paper
