"""Whether a clinic should change its constants, and what could make that answer wrong."""
