"""From presets, YAML files and changes to a validated config."""
