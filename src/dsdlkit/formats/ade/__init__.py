"""ADE20K: the full release, and its 150-class benchmark."""
