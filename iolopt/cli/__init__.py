"""The commands: parse, call, show. Each imports its job only when it runs."""
