"""Who may ask what of the server. `perimeter` applies all of it, to every route."""
