def validate(form, errors=None):
    """Collect a message for each blank field."""
    if errors is None:
        errors = []
    for field, value in form.items():
        if value == "":
            errors.append(f"{field} is required")
    return errors
