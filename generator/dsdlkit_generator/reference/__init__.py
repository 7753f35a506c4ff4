"""The reference target: a Markdown page for each schema, in English or Chinese."""
