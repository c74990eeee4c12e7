"""The battery: how well a subject that has only the specification can work the control plane."""
