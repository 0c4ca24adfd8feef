"""How the casebook differs from an earlier commit's, for whoever reviews the change."""
