def validate(form, errors=[]):
    """Collect a message for each blank field."""
    for field, value in form.items():
        if value == "":
            errors.append(f"{field} is required")
    return errors
