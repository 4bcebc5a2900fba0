# Every setting of format version 1, with made-up values.
sheet: ['2026']
encoding: cp1252
columns:
  seq: [SE 6 weeks]
ignore: [Notes]
predictions: [Barrett]
keratometer_index: 1.332
sum_of_segments: false
toric_power: equivalent
acuity_scale: logmar
date_order: dmy
refraction_distance: 6.0
since: 24 months
until: 2026-12
minimum_acuity: 0.8
follow_up_weeks: [4.0, 26.3]
keep_gross_errors: false
confirm: [target]
lenses:
  XY1:
    aliases: [Vivinex XY1]
    current:
      Barrett: {A: 119.2}
    used_before:
      2026-07-01:
        Barrett: {A: 118.9}
biometers:
  IOLMaster:
    aliases: [IOLMaster*]
    keratometer_index: 1.3375
    sum_of_segments: false
group_by: [surgeon]
pool: [biometer]
format_version: 1
seed: 0
level: 0.95
current:
  srkt: {A: 119.1}
used_before:
  2025-06-01:
    srkt: {A: 119.0}
calculators:
  Barrett: {formula: undisclosed, mm_per_unit: 0.55}
advice: {formula: Barrett, threshold: 0.125, precision: 0.1, accept_automatic_refractions: false}
formulas: [srkt, haigis]
castrop: {cct: 0.55, back_ratio: 0.84}
objective: mae
bounds:
  castrop:
    C: [0.25, 0.45]
solver: pso
pso: {particles: 30, max_iterations: 2000, inertia: 0.7298, inertia_damping: 1.0, c1: 1.496, c2: 1.496, initial_velocity: 0.05,
  stall_iterations: 40, objective_tolerance: 1.0e-09, spread_tolerance: 0.0001, rescale: true, record_history: false, run_past_stop: false}
trf: {max_iterations: 100, tolerance: 1.0e-08}
interior_point: {max_iterations: 300, tolerance: 1.0e-08, gradient: finite-difference}
alarms:
  fail_on: [change, new-lens]
  most_excluded: 0.1
  stale_days: 90
bootstrap: {resamples: 1000, method: patients}
compare:
  rank_by: rms
  folds: 10
  resamples: 2999
  zeroing: lens-shift
  only_predictions: false
  one_eye_per_patient: false
  edges:
    al: [22.0, 26.0]
    k: [42.0, 46.0]
    acd: [3.0, 3.5]
  small_subgroup: 30
  solvers: false
  swarm_seeds: 20
elp:
  folds: 5
  test_share: 0.2
  one_eye_per_patient: false
  score_fallback: true
  inputs: [astigmatism, acd, lt, cct, wtw, back_ratio, sex, elp_ml]
  learning_curve: true
exclude:
  surgeon: [Locum]
