# Published measurements, for `external: {any-name: nova}`. The values are second-hand.
nova:
  measures: dm2_32
  normal: {value: 2.431e-3, plus: 0.036e-3, minus: 0.034e-3}
  inverted: {value: -2.479e-3, error: 0.036e-3}
  includes: [NOvA]
  reference: NOvA Collaboration, arXiv:2509.04361
t2k-nova:
  measures: dm2_32
  normal: {value: 2.43e-3, plus: 0.04e-3, minus: 0.03e-3}
  inverted: {value: -2.48e-3, plus: 0.03e-3, minus: 0.04e-3}
  includes: [T2K, NOvA]
  reference: T2K and NOvA Collaborations, arXiv:2510.19888
minos:
  measures: dm2_32
  normal: {value: 2.40e-3, plus: 0.08e-3, minus: 0.09e-3}
  inverted: {value: -2.45e-3, plus: 0.08e-3, minus: 0.07e-3}
  includes: [MINOS]
  reference: MINOS+ Collaboration, arXiv:2006.15208
daya-bay:
  measures: dm2_32
  normal: {value: 2.466e-3, error: 0.060e-3}
  inverted: {value: -2.571e-3, error: 0.060e-3}
  includes: [Daya Bay]
  reference: Daya Bay Collaboration, arXiv:2211.14988
daya-bay-theta13:                       # from sin²2θ13 = 0.0851 ± 0.0024
  measures: sin2_theta13
  normal: {value: 0.021748, error: 0.000627}
  inverted: {value: 0.021748, error: 0.000627}
  includes: [Daya Bay]
  reference: Daya Bay Collaboration, arXiv:2211.14988
