site_name: Faultbook
site_description: Bug write-ups that are executed on every build.
site_url: !ENV [SITE_URL, ""]

theme:
  name: material
  font: false
  icon:
    logo: material/book-check-outline
  features:
    - content.code.copy
  palette:
    - media: "(prefers-color-scheme: light)"
      scheme: default
      toggle: {icon: material/weather-night, name: Switch to dark}
    - media: "(prefers-color-scheme: dark)"
      scheme: slate
      toggle: {icon: material/weather-sunny, name: Switch to light}

nav:
  - Home: index.md
  - Cases: cases/index.md
  - Guides: [tutorial.md, repositories.md, history.md, lists.md, installing.md, writing.md, grading.md, site.md, publishing.md]
  - Reference: [commands.md, configuration.md, formats.md, accidents.md, security.md]

plugins:
  - faultbook:
      strength: true
      playground: true
      sandbox: !ENV [FAULTBOOK_SANDBOX, auto]  # the workflows set `required`

markdown_extensions:
  - pymdownx.superfences
  - toc: {permalink: true}
