"""Settings, file discovery, import resolution, Python environments and the result cache."""
