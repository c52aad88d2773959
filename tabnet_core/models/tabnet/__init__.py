"""TabNet: `estimators` is the public face, `model` fits it, and `nn.tabnet` is the network."""
