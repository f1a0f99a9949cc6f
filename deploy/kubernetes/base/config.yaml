# The keys of docs/configuration.md. An empty file means the defaults.
