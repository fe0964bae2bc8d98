"""The task itself: prices, states, policies, the ledger and the evaluator."""
