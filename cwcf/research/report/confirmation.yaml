# The plan of the confirmatory run. It names no cell until the discount that chapter 5's two agents
# are to share has been chosen, by the side runs matched_* of the standard preset. So every verdict
# is exploratory.
seeds: []
datasets: {} # each with its key
comparisons: [] # each as [claim, cell, first method, second method or a number, what is claimed]
methods: {} # each with its revision and all its settings
