# Li, Cao, Wang and Zhan, arXiv:1303.6733, and JUNO's Yellow Book. Like daya-bay-ii, it is in vacuum, with no recoil
# or backgrounds, and δ held. Every change here is assumed [A].
extends: daya-bay-ii
description: JUNO's first design, with rate and bin-to-bin errors
reactors:
  correlated_error: 0.02
  uncorrelated_error: 0.008
  bin_to_bin: {error: 0.01, width_mev: 0.031}
detectors:
  far:
    proton_mass_fraction: 0.12
    efficiency_error: 0.01
external:
  theta13: {measures: sin2_theta13, relative_error: 0.10}
fit:
  free: [dm2_32, dm2_21, sin2_theta12, sin2_theta13]
