"""The store: tables, typed rows and migrations, in SQLite or PostgreSQL. All SQL is in this package."""
