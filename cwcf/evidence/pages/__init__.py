"""What the evidence page and the report share: style, tables, figures and templates."""
