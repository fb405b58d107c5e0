"""The `champion` house bot: a small neural network, trained by the scripts in `training/`."""
