name: faultbook-cache
inputs:
  - name: folder
    description: The `cache_dir` of Faultbook.
    required: true
