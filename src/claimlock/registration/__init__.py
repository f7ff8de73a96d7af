"""Registrations: their schema, how they load, and how they are frozen and amended."""
