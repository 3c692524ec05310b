site_name: widetree
use_directory_urls: false

theme:
  name: material
  font: false # the pages load nothing from other sites
  features: [content.code.copy, navigation.sections, search.highlight]

markdown_extensions:
  - pymdownx.highlight
  - pymdownx.superfences
  - toc:
      permalink: true

validation:
  omitted_files: warn
  anchors: warn

plugins:
  - search
  - mkdocstrings:
      handlers:
        python:
          paths: [src]
          options:
            docstring_style: numpy
            docstring_section_style: list
            filters: ["!^_"]
            members_order: source
            merge_init_into_class: true
            separate_signature: true
            show_root_heading: true
            show_root_full_path: false
            show_source: false
            show_symbol_type_heading: true

nav:
  - Home: index.md
  - Getting started:
      - tutorial.md
      - clustering.md
      - migrating.md
  - Data:
      - files.md
      - containers.md
      - columns.md
      - preparation.md
      - scale.md
  - Methods:
      - linkage.md
      - diagnosis.md
      - cures.md
      - significance.md
      - not-clusters.md
      - support.md
      - theory.md
  - Results:
      - outputs.md
      - figures.md
      - saved-results.md
  - Reference:
      - All names: api.md
      - reference/clustering.md
      - reference/data.md
      - reference/evidence.md
      - reference/figures.md
      - reference/theory.md
      - reference/errors.md
  - The project:
      - measurements.md
      - architecture.md
