"""Language models, embeddings, and reading what a model wrote."""
