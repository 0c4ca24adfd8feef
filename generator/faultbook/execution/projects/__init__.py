"""Installing a version of a project: what it declares, its dependencies and its build."""
