"""The papers' own methods. None of them runs under default settings."""
