# Synthetic: the clinic of 'iolopt sample --clinic --eyes 500'.
format_version: 1
predictions: [Calculator predicted]
advice: {formula: Calculator predicted, borrow: true}
formulas: [srkt, haigis, t2]
fixed: {haigis: {a1: 0.4}}
since: 2026-01-01
harmless_words: [dry eye]
audit: {surgeon_codes: true}
compare: {edges: {iol_power: [15, 25]}, margin: 0.05}
alarms: {fail_on: [excluded]}
biometers:
  Argos: {sum_of_segments: true, in_use: true}
lenses:
  Workhorse: {current: {Calculator predicted: {A: 119.0}, srkt: {A: 119.0}}}
  Second:
    aliases: [Second*]
    biometers:
      Argos:
        current:
          Calculator predicted: {A: 119.03}
        used_before:
          2027-01-04:
            Calculator predicted: {A: 119.3}
  Low power: {in_use: false}
  Soft:
    biometers:
      Argos:
        current:
          Calculator predicted: {A: 118.4}
        used_before:
          2027-01-04:
            Calculator predicted: {A: 118.2}
