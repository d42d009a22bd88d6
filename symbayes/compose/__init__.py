"""What a document says, and in what order and notation, whatever format will set it."""
