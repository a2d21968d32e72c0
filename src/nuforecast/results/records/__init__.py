"""The typed result of each study. They hold numbers; `results.text` words them."""
