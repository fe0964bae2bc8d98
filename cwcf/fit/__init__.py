"""From rows and terms to a fitted `Model`, and the scikit-learn estimators."""
