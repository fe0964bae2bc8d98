# The manual as a site. `make site` builds it with Zensical.
site_name: cwcf
site_description: Classification when features cost something or are missing
site_dir: build/site
use_directory_urls: false # so that the site also opens from a folder

theme:
  font: false # no request leaves the reader's machine
  features: [content.code.copy, navigation.sections]

nav:
  - index.md
  - Start:
      - tutorial.md
      - glossary.md
  - Use:
      - your-data.md
      - evidence.md
      - protocols.md
      - files.md
      - records.md
      - own-model.md
      - scores.md
      - handing-over.md
      - production.md
  - Python:
      - api.md
      - reference.md
      - extending.md
  - How it works:
      - methods.md
      - benchmarks.md
  - The papers:
      - pipeline.md
      - reproduction.md
      - results.md

exclude_docs: |
  *.py
  __pycache__/

validation:
  omitted_files: warn
  unrecognized_links: warn
  anchors: warn

markdown_extensions:
  - pymdownx.highlight
  - pymdownx.superfences
  - toc:
      permalink: true

plugins:
  - search
  - mkdocstrings:
      handlers:
        python:
          options:
            docstring_style: numpy
            show_root_heading: true
            show_source: false
            show_bases: false
            inherited_members: true
            merge_init_into_class: true
            separate_signature: true
            filters: ["!^_"]
