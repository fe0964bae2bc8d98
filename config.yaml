# Override any of these with --config KEY=VALUE, or in a file of your own given to --configfile.
# docs/pipeline.md explains them. An empty one leaves the choice to the preset.
preset: quick
studies:
datasets:
methods:
seeds: # a count, or a list
lambdas:
settings: # by method, as in {dqn: {episodes: 5000}}
tables: # your own, as in {clinic: {path: clinic.csv, target: outcome}}
results_dir: results
jobs_per_gpu: 4
max_job_hours: 24 # the most that a job asks of a cluster; a longer one goes on from its checkpoint

# What each study holds. Groups other than `methods` run where a preset says `also`, or when named.
contents:
  costly:
    datasets: [synthetic, wine, healthrisk, miniboone, pendigits, pendigits_unpooled, beans, heart, thyroid, cube, cube_nm]
    methods:
      [all_features, rfe_mlp, dqn, transformer_dqn, retrace_pretrained, greedy_subset, dime,
       panel, protocol, running_score, mixture, cascade, lookahead, auto]
    ablations:
      [dqn_ra, dqn_aa, dqn_su_aa, dqn_su_ra_aa,
       lookahead_myopic, lookahead_no_alternation, lookahead_no_blur]
    thesis_ablations: [dqn_ra, dqn_aa, dqn_su_aa, dqn_su_ra_aa]
    variations: [dqn_supervised, dqn_softmax]
    as_in_thesis: [rfe_mlp_unit, transformer_dqn_undiscounted]
    open_work: [transformer_dqn_normalised, decoder_dqn]
    rivals: [gdfs, aaco]
  missing:
    datasets: [pendigits, wine, healthrisk, beans, miniboone]
    methods:
      [transformer_full, transformer_static, transformer_epoch, transformer_batch,
       mice_transformer_full, mice_transformer_static, mice_mlp_full, mice_mlp_static,
       xgboost_full, xgboost_static, xgboost_masked, mlp_masked]
  tradeoff:
    datasets: [mnist, cifar, cifar2, forest, forest2, miniboone, wine, yeast, heart]
    methods:
      [linear_q, plain_dqn, retrace, retrace_pretrained, retrace_hpc, retrace_pretrained_hpc,
       adapt_gbrt, budget_prune, svm, all_features, greedy_subset, dime,
       panel, protocol, lookahead, auto]
  budget:
    datasets: [wine, miniboone, pendigits, beans]
    methods: [greedy_subset, dime, protocol, lookahead]
  holes:
    datasets: [wine, pendigits]
    methods: [rfe_mlp, dqn, transformer_dqn, retrace_pretrained, dime, protocol, lookahead, auto]
  shared:
    datasets: [pendigits, beans]
    methods:
      [all_features, rfe_mlp, dqn, transformer_dqn, decoder_dqn, retrace_pretrained, greedy_subset, dime, gdfs, aaco,
       panel, protocol, running_score, mixture, cascade, lookahead, auto]
  transfer:
    datasets: [heart_budapest, heart_long_beach]
    methods:
      [transformer_named, transformer_named_matched, transformer_named_shuffled, transformer_named_random,
       transformer_indexed, transformer_batch, xgboost_masked]

# A preset holds only what differs from a method's own defaults, which are the `quick` sizes.
# Keys of `settings` may be patterns; `by_dataset` overrides a preset for the datasets it names.
presets:
  smoke:
    note: Every rule and method runs once, for a moment. Its numbers mean nothing.
    seeds: 1
    curve_seeds: 1
    lambdas: [0.02]
    max_rows: 400
    curve_rows: 30
    only_when_named: true
    settings:
      dqn*: {episodes: 40, rounds: 4}
      transformer_dqn*: {rounds: 4}
      transformer_*: {steps: 20}
      mice_*: {steps: 20}
      all_features: {steps: 40}
      decoder_dqn: {steps: 20, rounds: 4}
      dime: {steps: 20}
      gdfs: {steps: 20}
      aaco: {steps: 20, sets: 4}
      rfe_mlp*: {steps: 8}
      retrace*: &tiny_poster_agent {window: 8, windows: 2, pretraining_steps: 20}
      linear_q: *tiny_poster_agent
      plain_dqn: *tiny_poster_agent
      adapt_gbrt: {rounds: 5}
      greedy_subset: {most_features: 3}
      xgboost_*: {rounds: 10}
      lookahead*: &briefly {effort: 0.01}
      auto: *briefly
      protocol: *briefly
      running_score: *briefly
      mixture: *briefly
      cascade: *briefly
      panel: *briefly
      mlp_masked: {effort: 0.05}
    by_dataset:
      synthetic: {only_when_named: false, methods: {costly: [rfe_mlp, dqn, transformer_dqn], tradeoff: [adapt_gbrt]}}
      wine: {only_when_named: false, also: [ablations, variations, as_in_thesis, open_work, rivals], methods: {holes: [dqn, auto], shared: [dime, auto]}}

  quick:
    note: >-
      Small networks and short trainings, on at most 10,000 rows a dataset, and ablations on Wine alone.
      The papers' methods have 5 seeds. Curves, at 3 lambdas, and some of our additions have one.
    seeds: 5
    curve_seeds: 1
    lambdas: [0.003, 0.015, 0.06]
    max_rows: 10000
    curve_rows: 300
    settings:
      lookahead*: {effort: 0.3}
      auto: {effort: 0.3}
      mlp_masked: {effort: 0.3}
    tradeoff_settings: &whole_curve
      lookahead: {varied: 0.8} # one fit draws the whole curve
      auto: {varied: 0.8}
    budget_settings: *whole_curve
    transfer_settings: &few_rows {transformer_*: {steps: 200}, xgboost_*: {masked_rows: 2000}}
    by_dataset:
      pendigits: {methods: {holes: [dqn, retrace_pretrained, auto]}}
      wine:
        also: [ablations, open_work, rivals]
        methods: {holes: [dqn, retrace_pretrained, auto], shared: [dqn, dime, auto]}
        settings: # 107 training rows are soon learnt
          dqn*: {episodes: 1000}
          "*transformer_*": {steps: 250}
          rfe_mlp: {steps: 300}
          decoder_dqn: {steps: 250}
          dime: {steps: 300}
          gdfs: {steps: 300}
          lookahead*: {effort: 0.5}
          retrace*: &brief_poster_agent {window: 100}
          linear_q: *brief_poster_agent
          plain_dqn: *brief_poster_agent
        holes_settings: {auto: {effort: 0.15}}
        seeds_by_method:
          {lookahead_*: 1, panel: 1, protocol: 1, running_score: 1, mixture: 1, cascade: 1,
           retrace_pretrained: 1, greedy_subset: 1, dime: 1, gdfs: 1, aaco: 1, decoder_dqn: 1, transformer_dqn_normalised: 1}
        seeds_by_study: {holes: {"*": 1}, budget: {"*": 1}, shared: {"*": 1}}
      # Two features make an update cheap, and large batches quiet the noise in the policy map.
      synthetic:
        settings:
          {dqn*: {batch: 256, final_rate: 1.0e-5}, rfe_mlp: {steps: 300}, lookahead: {effort: 0.15}, auto: {effort: 0.15}}
        seeds_by_method: {"*dqn": 5, rfe_mlp: 5, all_features: 5, "*": 1}
      pendigits beans: {seeds_by_study: {holes: {"*": 1}, shared: {"*": 1}}}
      heart_budapest heart_long_beach: {seeds: 1}
      forest forest2 mnist cifar cifar2 cube cube_nm pendigits_unpooled: {only_when_named: true}

  standard:
    note: >-
      Chapter 3 runs at the thesis's size and length on its datasets; other networks are smaller than the papers'.
      It asks for 10 to 20 seeds where a claim is judged, one on most large datasets, and else 5. Curves have 3 lambdas.
    seeds: 5
    curve_seeds: 5
    lambdas: [0.003, 0.015, 0.06]
    curve_rows: 1000
    settings:
      dqn*: &thesis_dqn {episodes: 30000, hidden: [400, 300], final_rate: 5.0e-7, discount: 0.8}
      dime: &long_rival {steps: 4000, dropout: 0}
      gdfs: *long_rival
      aaco: {steps: 8000, dropout: 0}
      all_features: {hidden: [400, 300], steps: 4000}
      rfe_mlp*: {hidden: [400, 300], steps: 1500}
      transformer_*: &transformer {steps: 5000}
      mice_*: *transformer
      mice_mlp_*: {steps: 3000, hidden: [400, 300]}
      transformer_dqn: &short_agent {steps: 8000}
      transformer_dqn_normalised: *short_agent
      decoder_dqn: *short_agent
      transformer_dqn_undiscounted: {steps: 50000} # the thesis's length
      retrace*: &poster_agent
        {width: 128, window: 1000, windows: 10, batch: 1024, fresh: 256, replay: 20000,
         rate: 1.0e-3, pretraining_steps: 2000, target_share: 0.02}
      linear_q: *poster_agent
      plain_dqn: *poster_agent
      adapt_gbrt: {rounds: 60}
      xgboost_*: {rounds: 300, rate: 0.1, masked_rows: 80000}
    tradeoff_settings: *whole_curve
    budget_settings: *whole_curve
    transfer_settings: *few_rows
    by_dataset:
      synthetic wine healthrisk miniboone beans: {also: [thesis_ablations, as_in_thesis]}
      synthetic pendigits beans:
        seeds_by_method:
          {dqn: 10, dqn_*a: 10, rfe_mlp*: 10, all_features: 10, transformer_dqn_normalised: 5, transformer_*: 10, mice_*: 10,
           xgboost_*: 10, mlp_masked: 10}
      # The rule for verdicts asks what twice the training changes, on a development seed. That is
      # tried where a training is shorter than the paper's, and validation rows are enough to tell.
      pendigits beans forest2:
        side_runs: &length_check
          usual_length: &one_development_seed
            seeds: [100]
            methods: &shorter_than_published
              missing: [transformer_*, mice_transformer_*]
              tradeoff: [linear_q, plain_dqn, retrace*]
          twice_the_length: {<<: *one_development_seed, length: 2}
      pendigits beans:
        side_runs: &thesis_side_runs
          <<: *length_check
          # Both agents at each discount, to choose the one that they share under `confirm`.
          matched_80: &matched
            seeds: [100, 101]
            methods: {costly: [dqn, transformer_dqn]}
            settings: {dqn: {discount: 0.8}, transformer_dqn: {discount: 0.8, steps: 50000}}
          matched_90: {<<: *matched, settings: {dqn: {discount: 0.9}, transformer_dqn: {discount: 0.9, steps: 50000}}}
          matched_95: {<<: *matched, settings: {dqn: {discount: 0.95}, transformer_dqn: {discount: 0.95, steps: 50000}}}
          matched_100: {<<: *matched, settings: {dqn: {discount: 1}, transformer_dqn: {discount: 1, steps: 50000}}}
          # The thesis's open work: three ways to weigh the agent's two losses, at two discounts.
          losses_80: &losses
            seeds: 5
            methods: {costly: [transformer_dqn, transformer_dqn_normalised]}
            settings: {transformer_dqn*: {discount: 0.8}}
          losses_100: {<<: *losses, settings: {transformer_dqn*: {discount: 1}}}
          losses_80_weighted: &weighted
            seeds: 5
            methods: {costly: [transformer_dqn]}
            settings: {transformer_dqn: {discount: 0.8, q_weight: 10}}
          losses_100_weighted: {<<: *weighted, settings: {transformer_dqn: {discount: 1, q_weight: 10}}}
          # On a CPU, a step of the decoder takes twice as long as the encoder's.
          equal_time: {seeds: 5, methods: {costly: [decoder_dqn]}, length: 0.5}
      pendigits:
        also: [ablations, variations, as_in_thesis, open_work, rivals]
        settings: {retrace*: {window: 2000}, gdfs: {steps: 12000}, aaco: {neighbours: 5, sets: 240}}
        side_runs:
          <<: *thesis_side_runs
          thesis_size: &one_large_run {like: full, seeds: 1, methods: {missing: [transformer_batch]}}
      beans: {also: [thesis_ablations, as_in_thesis, open_work, rivals]}
      wine yeast:
        seeds_by_study: {tradeoff: {linear_q: 15, plain_dqn: 15, retrace*: 15, budget_prune: 15}}
      synthetic: &patient_dqn {settings: {dqn*: {discount: 0.9}}}
      wine:
        also: [thesis_ablations, as_in_thesis, rivals]
        seeds_by_method:
          {dqn: 20, transformer_dqn*: 20, rfe_mlp*: 20, all_features: 20, greedy_subset: 20, dime: 20,
           lookahead: 20, auto: 20, dqn_*a: 10, transformer_*: 10, mice_*: 10, xgboost_*: 10, mlp_masked: 10}
        side_runs:
          # 2,000 steps are 2,400 of Wine's epochs, and the thesis stops after 300 with no gain.
          thesis_size: {like: full, length: 0.04, seeds: 5, methods: {missing: [transformer_*, mice_transformer_*]}}
      synthetic wine heart yeast healthrisk:
        settings:
          rfe_mlp*: {every_size: true}
          dime: &small_rival {steps: 1000, dropout: 0.3}
          gdfs: *small_rival
          aaco: {steps: 2000, dropout: 0.3}
          transformer_*: {steps: 2000}
          mice_*: {steps: 2000}
          retrace*: &small_poster_agent {window: 300, batch: 512, fresh: 128, pretraining_steps: 600}
          linear_q: *small_poster_agent
          plain_dqn: *small_poster_agent
        missing_settings: {"*transformer_*": {steps: 4000}}
      heart: {settings: {dqn*: {episodes: 5000}}}
      cube cube_nm:
        also: [rivals]
        settings: {gdfs: {steps: 12000}, aaco: {neighbours: 5, sets: 240, steps: 24000}}
      cube_nm: {settings: {dime: {steps: 12000}}}
      pendigits_unpooled: {methods: {costly: [all_features, rfe_mlp_unit, dqn, dime, auto]}}
      heart_budapest heart_long_beach: {seeds: 10}
      thyroid:
        built_in_only: true
        methods: {costly: [all_features, greedy_subset, dime, panel, protocol, auto]}
      miniboone:
        curve_seeds: 1
        side_runs: # the thesis trains its agents six times as long here
          usual_length: &agents_too
            seeds: [100]
            methods: {<<: *shorter_than_published, costly: [dqn, transformer_dqn_undiscounted]}
          twice_the_length: {<<: *agents_too, length: 2}
          thesis_size: *one_large_run
      forest forest2 mnist cifar cifar2:
        curve_seeds: 1
        lambdas: [0.0005, 0.002, 0.008]
        methods: {tradeoff: [retrace_pretrained, adapt_gbrt, budget_prune, all_features, protocol, lookahead]}
        settings:
          retrace*: &large_poster_agent
            {level_start: false, windows: 6, batch: 2048, fresh: 512, stretch: 64, rate: 3.0e-4,
             pretraining_rate: 2.0e-3, pretraining_steps: 15000}
          lookahead: {effort: 0.15}
      forest2: # both of the poster's tree methods apply to it, so its claims are judged here
        curve_seeds: 5
        methods:
          tradeoff:
            [linear_q, plain_dqn, retrace, retrace_pretrained, retrace_pretrained_hpc, adapt_gbrt, budget_prune,
             all_features, protocol, lookahead]
        settings: {linear_q: *large_poster_agent, plain_dqn: *large_poster_agent}
      mnist cifar cifar2:
        lambdas: [0.002, 0.004, 0.008]
        settings:
          retrace*:
            {shared_scale: true, window: 100, windows: 8, replay: 1000, rate: 1.0e-5, pretraining_steps: 3000}
          lookahead: {effort: 0.4}
          budget_prune: {markups: [1, 2, 4, 8, 16]} # so that the lambdas choose from one ladder

  # cwcf/research/report/confirmation.yaml is its plan. A run that departs from it confirms nothing.
  confirm:
    note: >-
      The confirmatory run of chapters 3 and 5: ten seeds that nobody had seen, the thesis's lengths of training,
      and one discount for all agents.
    seeds: [5000, 5001, 5002, 5003, 5004, 5005, 5006, 5007, 5008, 5009]
    curve_seeds: 1
    lambdas: [0.015]
    curve_rows: 1000
    only_when_named: true
    settings:
      dqn*: {<<: *thesis_dqn, discount: 0.8}
      transformer_dqn: {steps: 50000, discount: 0.8}
      all_features: {hidden: [400, 300], steps: 4000}
      rfe_mlp_unit: {hidden: [400, 300], steps: 1500}
    by_dataset:
      pendigits beans:
        only_when_named: false
        methods:
          costly: [all_features, rfe_mlp_unit, dqn, dqn_ra, dqn_aa, dqn_su_aa, dqn_su_ra_aa, transformer_dqn]
          missing: []
          budget: []
          holes: []
          shared: []

  full:
    note: The papers' own seeds, steps and network sizes.
    seeds: 10
    curve_seeds: 5
    lambdas: [0.0001, 0.0003, 0.001, 0.003, 0.01, 0.03, 0.1]
    curve_rows: 1000000
    also: [ablations, variations, as_in_thesis]
    seeds_by_method: {dqn*: 40, rfe_mlp*: 40, all_features: 40, greedy_subset: 40, lookahead: 40}
    settings:
      dqn*: *thesis_dqn
      dime: {steps: 20000, most_features: 50}
      all_features: &baseline {hidden: [400, 300], steps: 20000}
      rfe_mlp*: {<<: *baseline, every_size: true}
      transformer_*: &table_4_1
        {steps: 50000, layers: 6, width: 128, expansion: 4, dropout: 0.1, batch: 128, rate: 6.0e-4}
      mice_*: *table_4_1
      mice_mlp_*: *baseline
      transformer_dqn*: {rounds: 50}
      retrace*: &poster
        {width: 128, window: 1000, windows: 100, batch: 50000, fresh: 1000, replay: 40000,
         rate: 5.0e-4, pretraining_rate: 1.0e-3, pretraining_steps: 10000, target_share: 0.01,
         stretch: 5000, level_start: false}
      linear_q: *poster
      plain_dqn: *poster
      adapt_gbrt:
        {rounds: 100, alternations: 10, full_shares: [0, 0.2, 0.4, 0.6, 0.9], rows: 200000,
         tree_rows: 20000, forest_trees: 100}
      budget_prune: {leaves: 10000, rows: 200000, held_out_rows: 5000}
      greedy_subset: {most_features: 50, candidates: 100}
      xgboost_*: {rounds: 1000, rate: 0.05, masked_rows: 400000, depths: [3, 5, 7, 9]}
    tradeoff_settings: *whole_curve
    budget_settings: *whole_curve
    transfer_settings: *few_rows
    by_dataset:
      synthetic: *patient_dqn
      miniboone:
        costly_settings:
          dqn*: {episodes: 200000, target_refreshes: 133}
          transformer_dqn*: {steps: 300000}
      forest forest2:
        settings:
          retrace*: &forest {width: 256, window: 10000}
          linear_q: *forest
          plain_dqn: *forest
      mnist cifar cifar2:
        settings:
          retrace*: &images
            {shared_scale: true, width: 512, window: 10000, replay: 10000, rate: 1.0e-5, pretraining_rate: 2.0e-5}
          linear_q: *images
          plain_dqn: *images
