"""Views of a result. Each job builds one document, and each format renders any document."""
