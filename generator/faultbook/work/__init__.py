"""What a worker does with one record: it makes the runs that the evidence needs."""
