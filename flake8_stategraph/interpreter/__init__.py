"""An abstract interpreter for Python. It knows the language only; libraries are modelled by a `Plugin`."""
