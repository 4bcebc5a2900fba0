"""Statistics on prediction errors. Nothing here knows a formula."""
