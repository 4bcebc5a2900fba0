# The bootstrap of Langenbucher and others (Acta Ophthalmologica, 2022; doi 10.1111/aos.15277).
#
# Its scheme gives intervals that are too narrow where patients have both eyes in the file. For a clinic's own
# constants, use the defaults.
formulas: [srkt, haigis, castrop]
objective: rms
solver: interior-point
level: 0.9

bootstrap: {resamples: 1000, method: residuals}

# The paper assumes one corneal thickness and one ratio of back to front radius for every eye.
castrop: {cct: 0.55, back_ratio: 0.84}

# The eyes that the paper took.
follow_up_weeks: [5, 12]
minimum_acuity: 0.8
