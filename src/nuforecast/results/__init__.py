"""What studies return: typed records, their text and their files."""
