"""What `init` and `new` write. The folders here are templates."""
