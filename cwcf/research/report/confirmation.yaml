seeds: []
datasets: {}
methods: {}
comparisons: []
