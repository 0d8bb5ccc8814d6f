"""GPU passes that models share."""
