# juno-2024 with the detector as JUNO reports it in arXiv:2609.37895. Every change is second-hand [S], from a third
# party's digitisation. The exposure, reactor load and systematics stay those of the design forecast [A].
extends: juno-2024
description: JUNO's ordering forecast with its measured resolution, efficiency and backgrounds
references:
  - JUNO Collaboration, arXiv:2204.13249
  - JUNO Collaboration, arXiv:2405.18008
  - JUNO Collaboration, arXiv:2511.14593
  - JUNO Collaboration, arXiv:2609.37895
oscillation:
  sin2_theta12: 0.3036
  dm2_21_ev2: 7.388e-5
  normal: {dm2_31_ev2: 2.509e-3}
  inverted: {dm2_31_ev2: -2.482e-3}
  matter_density_g_cm3: 2.55
  matter_density_error_g_cm3: 0.25
detectors:
  far:
    protons: 1.442e33
    efficiency: 0.74
    resolution: {a: 0.0291, b: 0.0103, c: 0.0100}
    backgrounds:
      li9_he8: {rate_per_day: 1.05, rate_error: 0.257}
      geoneutrinos: {rate_per_day: 1.2, rate_error: 0.417}
      world_reactors: {rate_per_day: 0.92, rate_error: 0.098}
      bipo214: {shape: bipo214, rate_per_day: 0.42, rate_error: 0.738}
      atmospheric: {rate_per_day: 0.08, rate_error: 0.5}
      accidentals: {rate_per_day: 0.049}
      alpha_n: {rate_per_day: 0.04, rate_error: 0.5}
      fast_neutrons: {rate_per_day: 0.02, rate_error: 1.0}
