"""Setting a document in each format: line breaking, pictures and templates."""
