# How much a second baseline recovers of what a free non-linearity costs. A distorted energy scale can mimic the
# other ordering at one baseline but not at two, provided that both detectors share it. Every change is assumed [A].
extends: juno-2013
description: Example. Two 10 kton detectors, at 52 and 30 km, that share a free non-linearity
detectors:
  far:
    mass_kton: 10
    energy_scale_error: 0.02
    nonlinearity: {polynomial: {degree: 4, error: free}}
  second:
    mass_kton: 10
    proton_mass_fraction: 0.12
    mean_baseline_km: 30
    efficiency: 0.8
    efficiency_error: 0.01
    resolution: {a: 0.03}
    energy_scale_error: 0.02
    nonlinearity: {polynomial: {degree: 4, error: free}}
    bins: {axis: neutrino, min_mev: 1.8, max_mev: 8.0, count: 200}
shared: {nonlinearity: all, energy_scale: all}
