"""Reading users' tables, and writing tables for them."""
