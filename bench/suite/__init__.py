"""The machinery of everything.py: what a case is, and how it is measured, kept and shown."""
