"""The papers' methods, their studies and the report. The product imports nothing from here."""
