"""From stored runs to tables, figures and pages. Imports no model code."""
