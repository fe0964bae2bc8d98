# The shape of the config, as a JSON Schema. config.py checks the names in it: methods, their
# settings, and datasets. A `title` is what an error message calls the value.
$schema: https://json-schema.org/draft/2020-12/schema

$defs:
  count: &count {type: integer, minimum: 1}
  names: &names {type: array, items: {type: string}}
  seeds: &seeds
    type: [integer, array, "null"]
    minimum: 1
    minItems: 1
    items: {title: A seed, type: integer, minimum: 0}
  lambdas: &lambdas
    type: [array, "null"]
    minItems: 1
    items: {title: A lambda, type: number, minimum: 1.0e-9}
  settings: &settings # by method or pattern
    type: [object, "null"]
    additionalProperties: {type: [object, "null"]}
  by_study: &by_study {enum: [costly, missing, tradeoff, budget, holes, shared, transfer], title: study}
  amount: &amount {type: number, minimum: 0}
  amounts: &amounts {type: [number, array, object], minimum: 0, items: *amount, additionalProperties: *amount}
  money: &money # a file, a number, or the table itself
    type: [string, number, array, object, "null"]
    minimum: 0
    items: *amounts
    additionalProperties: *amounts
  options: &options # of a preset, or of some datasets in it
    seeds: *seeds
    curve_seeds: *seeds
    seeds_by_method: {type: [object, "null"], additionalProperties: *seeds}
    seeds_by_study: # then by method
      type: [object, "null"]
      propertyNames: *by_study
      additionalProperties: {type: object, additionalProperties: *seeds}
    lambdas: *lambdas
    max_rows: {type: [integer, "null"], minimum: 1}
    curve_rows: *count
    built_in_only: {type: [boolean, "null"]}
    only_when_named: {type: [boolean, "null"]}
    also: {type: [array, "null"], items: {type: string}}
    methods: {type: [object, "null"], propertyNames: *by_study, additionalProperties: *names}
    settings: *settings
    costly_settings: *settings
    missing_settings: *settings
    tradeoff_settings: *settings
    budget_settings: *settings
    holes_settings: *settings
    shared_settings: *settings
    transfer_settings: *settings
    side_runs: # by name
      type: [object, "null"]
      propertyNames: {type: string, pattern: "^[a-z0-9_]+$", title: A side run's name, description: "small letters, digits and _"}
      additionalProperties:
        type: object
        required: [methods, seeds]
        additionalProperties: false
        properties:
          methods: {type: object, propertyNames: *by_study, additionalProperties: *names}
          seeds: *seeds
          length: {type: number, exclusiveMinimum: 0}
          like: {type: string}
          settings: *settings

type: object
additionalProperties: false
properties:
  preset: {type: string}
  studies: {type: [array, "null"], items: *by_study}
  datasets: {type: [array, "null"], items: {type: string}}
  methods: {type: [array, "null"], items: {type: string}}
  seeds: *seeds
  lambdas: *lambdas
  settings: *settings
  results_dir: {type: string}
  jobs_per_gpu: *count
  max_job_hours: {type: number, exclusiveMinimum: 0}

  tables:
    type: [object, "null"]
    additionalProperties:
      type: object
      required: [path, target]
      additionalProperties: false
      properties:
        path: {type: string}
        target: {not: {type: [array, object, "null"]}}
        prices: *money
        error_cost: *money
        budget: {type: [number, "null"], minimum: 0}
        wait_cost: {type: [number, "null"], minimum: 0}
        max_waits: {type: [integer, "null"], minimum: 0}
        categorical: {type: [array, "null"]}
        id: &column {type: [string, "null"]}
        split_by: *column
        time: *column
        weights: *column
        blank_is_no: {type: [array, "null"]}
        ignore: {type: [array, "null"]}
        sizes: {type: [array, "null"], items: *count, minItems: 3, maxItems: 3, description: "[training, validation, test] rows"}
        test_rows: {type: [integer, "null"], minimum: 0}
        encoding: {type: [string, "null"]}
        sheet: {type: [string, "null"]}
        header: {type: [integer, string, "null"], minimum: 1, pattern: "^[Nn]one$", description: "the row's number, or none"}
        missing: {type: [array, "null"], items: {type: string}}
        date_order: {type: [string, "null"]}
        decimal: {enum: [".", ",", null], title: decimal mark}

  contents:
    type: object
    propertyNames: *by_study
    additionalProperties: {type: object, required: [datasets], additionalProperties: *names}

  presets:
    type: object
    additionalProperties:
      type: object
      additionalProperties: false
      properties:
        <<: *options
        note: {type: string}
        by_dataset:
          type: [object, "null"]
          additionalProperties: {type: object, additionalProperties: false, properties: *options}
