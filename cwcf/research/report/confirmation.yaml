# The plan of the confirmatory run, committed before any of its seeds was run. It is run once, as
# the preset `confirm`, and whatever comes out is the verdict of its cells.
#
# All agents have a discount of 0.8. Of 0.8, 0.9, 0.95 and 1, it gave the DQN and the transformer
# agent the highest mean validation return, on seeds 100 and 101 of both datasets.
#
# The rule is that of judging.py:
# - A comparison is the first method's test figure less the second's, paired by seed. In the cell
#   "mean", each seed's differences are first averaged over the two datasets.
# - A difference is clear if its 95% BCa interval excludes 0. If a cell has several comparisons, a
#   paired t-test must also give p < 0.05 after Holm's correction within the cell.
# - "more" and "less" hold if the difference is clear and on that side, and are contradicted if it
#   is clear and on the other. Otherwise they are "the same" if the interval lies within the margin.
# - "at least" holds if the interval lies above minus the margin, and is contradicted if the
#   difference is clear and the interval lies below that.
# - The margin is 2 points of return, 0.01 of a share, or 2/3 of a feature. Any other outcome is
#   "no clear difference".
# - A cell holds if all its comparisons do, and is contradicted if any is.
seeds: [5000, 5001, 5002, 5003, 5004, 5005, 5006, 5007, 5008, 5009]
datasets: {pendigits: 372d4245fdc5, beans: 347e05378338} # each with its key
# Each is [claim, cell, first method, second method or a number, what is claimed]. claims.py names
# each claim's figure.
comparisons:
  - [3a, pendigits, dqn, rfe_mlp_unit, more]
  - [3a, beans, dqn, rfe_mlp_unit, more]
  - [3b, pendigits, dqn, all_features, more]
  - [3b, pendigits, rfe_mlp_unit, all_features, more]
  - [3b, beans, dqn, all_features, more]
  - [3b, beans, rfe_mlp_unit, all_features, more]
  - [3d, mean, dqn, dqn_aa, more]
  - [3d, mean, dqn, dqn_ra, more]
  - [3d, mean, dqn, dqn_su_aa, more]
  - [3d, mean, dqn, dqn_su_ra_aa, more]
  - [3e1, mean, dqn_aa, dqn_ra, more]
  - [3e2, mean, dqn_ra, dqn_su_aa, more]
  - [3e3, mean, dqn_su_aa, dqn_su_ra_aa, more]
  - [3f, pendigits, dqn, rfe_mlp_unit, less]
  - [3f, beans, dqn, rfe_mlp_unit, more]
  - [3g, pendigits, dqn, 0.5, more]
  - [3g, beans, dqn, 0.5, more]
  - [5a, pendigits, transformer_dqn, dqn, at least]
  - [5a, beans, transformer_dqn, dqn, less]
  - [5b, pendigits, transformer_dqn, dqn, more]
  - [5b, beans, transformer_dqn, dqn, more]
  - [5d, mean, transformer_dqn, dqn, more]
  - [5e, mean, transformer_dqn, dqn, less]
  - [5f, pendigits, transformer_dqn, dqn, more]
methods:
  all_features:
    revision: 1
    settings:
      {hidden: [400, 300], steps: 4000}
  rfe_mlp_unit:
    revision: 2
    settings:
      {hidden: [400, 300], steps: 1500, ranking_rows: 10000, every_size: false}
  dqn:
    revision: 2
    settings:
      {episodes: 30000, hidden: [400, 300], batch: 32, discount: 0.8, rate: 0.005,
       final_rate: 5.0e-07, target_refreshes: 20, replay: 3000, rounds: 20, update: all,
       repeats: false, explore_answers: false, exploration: epsilon}
  dqn_ra:
    revision: 2
    settings:
      {episodes: 30000, hidden: [400, 300], batch: 32, discount: 0.8, rate: 0.005,
       final_rate: 5.0e-07, target_refreshes: 20, replay: 3000, rounds: 20, update: all,
       repeats: true, explore_answers: false, exploration: epsilon}
  dqn_aa:
    revision: 2
    settings:
      {episodes: 30000, hidden: [400, 300], batch: 32, discount: 0.8, rate: 0.005,
       final_rate: 5.0e-07, target_refreshes: 20, replay: 3000, rounds: 20, update: all,
       repeats: false, explore_answers: true, exploration: epsilon}
  dqn_su_aa:
    revision: 2
    settings:
      {episodes: 30000, hidden: [400, 300], batch: 32, discount: 0.8, rate: 0.005,
       final_rate: 5.0e-07, target_refreshes: 20, replay: 3000, rounds: 20, update: single,
       repeats: false, explore_answers: true, exploration: epsilon}
  dqn_su_ra_aa:
    revision: 2
    settings:
      {episodes: 30000, hidden: [400, 300], batch: 32, discount: 0.8, rate: 0.005,
       final_rate: 5.0e-07, target_refreshes: 20, replay: 3000, rounds: 20, update: single,
       repeats: true, explore_answers: true, exploration: epsilon}
  transformer_dqn:
    revision: 1
    settings:
      {layers: 2, width: 32, heads: 4, expansion: 2, dropout: 0.0, steps: 50000, batch: 64,
       rate: 0.005, discount: 0.8, q_weight: 1.0, target_refreshes: 40, replay: 1000000, rounds: 20}
